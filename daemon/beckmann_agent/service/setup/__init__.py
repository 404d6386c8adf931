"""Setting the service up, and finding what is wrong with an installation."""
