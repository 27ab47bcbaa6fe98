#!/usr/bin/env python
from ugldstudy.cli import main

main()
