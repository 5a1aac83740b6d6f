"""Where flows run and what they show there: Prefect's server and UI, and a Dask cluster."""
