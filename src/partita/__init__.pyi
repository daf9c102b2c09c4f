from .evidence.latent_classes import LatentClassModel as LatentClassModel
from .evidence.modal import modal_evidence as modal_evidence
from .evidence.selection import select_latent_classes as select_latent_classes
from .io.draws import read_draws as read_draws
from .io.tables import read_table as read_table
from .partitions.counting import all_partitions as all_partitions
from .partitions.counting import bell as bell
from .partitions.counting import stirling as stirling
from .partitions.lattice import covers as covers
from .partitions.lattice import join as join
from .partitions.lattice import meet as meet
from .partitions.lattice import refines as refines
from .posterior.draws import Draws as Draws
from .report import plot as plot
from .runtime.errors import ConvergenceWarning as ConvergenceWarning
from .runtime.errors import InputError as InputError
from .tables.discretize import discretize as discretize

__version__: str
