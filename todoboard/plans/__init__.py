"""Todo calls fold into a plan whose steps keep their identity."""
