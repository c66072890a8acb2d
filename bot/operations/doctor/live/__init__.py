"""`wolfeel doctor --live`: tries everything for real, and reports it with nothing private."""
