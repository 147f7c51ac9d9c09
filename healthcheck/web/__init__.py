"""The dashboard and the API. They show what plan and report say, and judge nothing."""
