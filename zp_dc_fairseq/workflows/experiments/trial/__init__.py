"""`zp-dc trial`: will a method help this checkpoint? Start at `trial.py`."""
