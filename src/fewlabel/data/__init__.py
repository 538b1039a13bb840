"""The dataset type, the readers of users' files, the public sets and the simulators."""

from fewlabel.data.calcularis import read_calcularis, simulate_calcularis
from fewlabel.data.corpus import read_corpus
from fewlabel.data.dataset import UNLABELED, Dataset, Snapshots
from fewlabel.data.education_text import read_education_text
from fewlabel.data.inspection import Inspection, inspect_dataset
from fewlabel.data.log import read_log
from fewlabel.data.new import read_new
from fewlabel.data.public_students import read_credential, read_dytective
from fewlabel.data.public_texts import read_dbpedia, read_iflytek, read_iflytek_stages
from fewlabel.data.table import read_table

__all__ = [
    "UNLABELED",
    "Dataset",
    "Inspection",
    "Snapshots",
    "inspect_dataset",
    "read_calcularis",
    "read_corpus",
    "read_credential",
    "read_dbpedia",
    "read_dytective",
    "read_education_text",
    "read_iflytek",
    "read_iflytek_stages",
    "read_log",
    "read_new",
    "read_table",
    "simulate_calcularis",
]
