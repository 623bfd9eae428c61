"""`zp-dc reproduce`. A paper is one module, with its runs and its tables; start at either."""
