"""The web app: runs, suites, chat and the services' health, on the report's templates."""
