"""The proof rules, and the plan that picks among them."""
