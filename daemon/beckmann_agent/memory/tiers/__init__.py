"""Hot, warm and cold: the cap, promotion and decay."""
