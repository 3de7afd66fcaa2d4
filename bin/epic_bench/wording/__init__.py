"""The sentences and tables that the commands, the API and the report share."""
