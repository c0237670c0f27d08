"""The stories feature: requesting, generating, continuing, editing and exporting stories."""
