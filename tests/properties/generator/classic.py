"""Recipes for text, and for the classic machine learning of the domain ai.onnx.ml."""

import numpy as np
from onnx import numpy_helper

from .call import recipe


def give_all(call, **attributes):
    for name, value in attributes.items():
        call.give(name, value)


def features(call, dtype="float32", may_be_vector=True):
    """Rows of two features."""
    call.bound_types[call.formal(0).type_str] = np.dtype(dtype)
    call.tensor(0, [2] if may_be_vector and call.choose.chance(25) else [call.choose.integer(1, 3), 2])


def labels(call, integers):
    if call.choose.chance():
        call.give("classlabels_strings", ["no", "yes"])
    else:
        call.give(integers, [0, 1])


@recipe("StringNormalizer")
def normalise_text(call):
    count = call.choose.integer(1, 4)
    call.tensor(0, call.choose.pick([[count], [1, count]]))
    call.offer("stopwords", ["the"])
    call.give("locale", "C")


@recipe("TfIdfVectorizer")
def count_terms(call):
    features(call, "int64")
    give_all(call, min_gram_length=1, max_gram_length=2, max_skip_count=0, ngram_counts=[0, 2])
    give_all(call, pool_int64s=[1, 2, 1, 2], ngram_indexes=[0, 1, 3], mode=call.choose.pick(["TF", "TFIDF"]))


@recipe("ArrayFeatureExtractor")
def extract_features(call):
    features(call)
    call.give("Y", call.choose.pick([[1], [0, 1, 1], [[0], [1]]]))


@recipe("CastMap", "DictVectorizer")
def from_map(call):
    call.connect(0, call.scope.map_input({1: 0.5, 3: 2.0}, "map(int64,tensor(float))"))
    call.give("int64_vocabulary", [1, 2, 3])


@recipe("CategoryMapper", "OneHotEncoder")
def categories(call):
    features(call, "int64")
    call.give("cats_int64s", [0, 1, 2])
    if call.op == "CategoryMapper":
        call.give("cats_strings", ["a", "b", "c"])


@recipe("LabelEncoder")
def encode_labels(call):
    features(call, "int64")
    call.give("classes_strings", ["a", "b"])
    if call.wants("keys_tensor"):
        call.give("keys_tensor", numpy_helper.from_array(np.array([0, 1])))
        call.give("values_tensor", numpy_helper.from_array(np.array([0.5, 2], "f")))
        call.give("default_tensor", numpy_helper.from_array(np.array([-1], "f")))
    else:
        give_all(call, keys_int64s=[0, 1], values_floats=[0.5, 2.0])


@recipe("FeatureVectorizer", "Imputer", "Normalizer", "Scaler")
def prepare(call):
    features(call)
    give_all(call, inputdimensions=[2], imputed_value_floats=[1.0], offset=[0.5, 1.0], scale=[2.0, 0.5])


@recipe("LinearClassifier", "LinearRegressor")
def linear(call):
    features(call)
    give_all(call, coefficients=[1.0, -0.5, 0.25, 2.0], intercepts=[0.0, 0.5], targets=2)
    labels(call, "classlabels_ints")


@recipe("SVMClassifier", "SVMRegressor")
def support_vectors(call):
    features(call)
    give_all(call, support_vectors=[1.0, 0.0, 0.0, 1.0], coefficients=[1.0, -1.0], rho=[0.25], n_supports=2)
    give_all(call, vectors_per_class=[1, 1], kernel_params=[0.5, 0.0, 2.0], kernel_type="RBF")
    labels(call, "classlabels_ints")


@recipe("TreeEnsembleClassifier", "TreeEnsembleRegressor")
def trees(call):
    features(call)
    give_all(call, nodes_treeids=[0, 0, 0], nodes_nodeids=[0, 1, 2], nodes_featureids=[1, 0, 0], n_targets=2)
    give_all(call, nodes_modes=["BRANCH_LEQ", "LEAF", "LEAF"], nodes_values=[0.3, 0.0, 0.0])
    give_all(call, nodes_truenodeids=[1, 0, 0], nodes_falsenodeids=[2, 0, 0])
    leaves = {"treeids": [0, 0], "nodeids": [1, 2], "ids": [0, 1], "weights": [0.5, 1.0]}
    give_all(call, **{f"{kind}_{name}": leaves[name] for kind in ("class", "target") for name in leaves})
    labels(call, "classlabels_int64s")


@recipe("TreeEnsemble")
def tree_ensemble(call):
    features(call, may_be_vector=False)
    give_all(call, tree_roots=[0], nodes_featureids=[1], nodes_truenodeids=[0], nodes_falsenodeids=[1])
    give_all(call, nodes_trueleafs=[1], nodes_falseleafs=[1], leaf_targetids=[0, 1], n_targets=2)
    tensors = {"nodes_modes": np.array([0], "uint8"), "nodes_splits": np.array([0.3], "f")}
    tensors["leaf_weights"] = np.array([0.5, 1], "f")
    give_all(call, **{name: numpy_helper.from_array(array) for name, array in tensors.items()})
    call.offer("post_transform", 0)


@recipe("ZipMap")
def zip_map(call):
    features(call)
    labels(call, "classlabels_int64s")
