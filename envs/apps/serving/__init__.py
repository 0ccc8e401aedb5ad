"""What runs in the apps' own processes. Nothing else imports it."""
