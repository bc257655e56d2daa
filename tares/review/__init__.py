"""What a catalog change would do: plan and eval."""
