"""What every command and every `Client` runs on: options, models, scopes, and a plan carried out."""
