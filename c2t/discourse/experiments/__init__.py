"""The experiments of the WSDM 2022 paper. Generation does not import this package."""
