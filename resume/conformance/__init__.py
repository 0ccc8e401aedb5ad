"""The checks behind `resume check`: does a plug-in keep the rules that the numbers rest on?"""
