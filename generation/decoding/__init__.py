"""UGLD and its decode loop. Needs torch and transformers, but not Django."""

from generation.decoding.loop import decode
from generation.decoding.model import LoadedModel, load_model
from generation.decoding.processor import UGLDLogitsProcessor
from generation.decoding.rows import Request, Result
from generation.steering import Steering

__all__ = ["LoadedModel", "Request", "Result", "Steering", "UGLDLogitsProcessor", "decode", "load_model"]
