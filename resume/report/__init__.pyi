from .build import write_report as write_report
from .figures import write_figures as write_figures
