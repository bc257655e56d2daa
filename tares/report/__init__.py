"""What people see: the site, the job summary and notifications."""
