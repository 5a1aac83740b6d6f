"""Presets over the one chain, as YAML files beside this one."""

from pathlib import Path

from nerloom.base.errors import InputError, did_you_mean

FOLDER = Path(__file__).parent
RECIPES = sorted(path.stem for path in FOLDER.glob("*.yaml"))


def recipe_path(recipe: str) -> Path:
    """The file of a bundled recipe, or of the user's own."""
    if recipe.endswith((".yaml", ".yml")):
        return Path(recipe)
    if recipe not in RECIPES:
        raise InputError(f'recipe: there is no recipe "{recipe}". {did_you_mean(recipe, RECIPES)}')
    return FOLDER / f"{recipe}.yaml"
