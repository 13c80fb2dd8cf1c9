"""What a plan has to pass: permission, warnings, the recheck, authorization and verification."""
