"""Discourse planning (Chernyavskiy, WSDM 2022): RST parser, classifiers, planner and fillers.

This module imports nothing, so that callers load only the submodules that they use.
"""
