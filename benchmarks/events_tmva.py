"""Trains one TMVA method. This file is run by a Python that has ROOT, in a scratch folder.

It reads sample.root and test.npy there, and writes scores.npz.
"""

import sys
import time
from array import array

import numpy as np

# The settings of ROOT's tutorials TMVAClassification.C and TMVARegression.C.
SETTINGS = {
    "Cuts": (
        "Cuts",
        "FitMethod=GA:EffSel:Steps=30:Cycles=3:PopSize=400:SC_steps=10:SC_rate=5:SC_factor=0.95",
    ),
    "Likelihood": (
        "Likelihood",
        "TransformOutput:PDFInterpol=Spline2:NSmoothSig[0]=20:NSmoothBkg[0]=20:NSmoothBkg[1]=10:"
        "NSmooth=1:NAvEvtPerBin=50",
    ),
    "PDERS": (
        "PDERS",
        "NormTree=T:VolumeRangeMode=Adaptive:KernelEstimator=Gauss:GaussSigma=0.3:"
        "NEventsMin=400:NEventsMax=600",
    ),
    "KNN": ("KNN", "nkNN=20:ScaleFrac=0.8:SigmaFact=1.0:Kernel=Gaus:UseKernel=F:UseWeight=T:!Trim"),
    "Fisher": ("Fisher", "Fisher:VarTransform=None"),
    "LD": ("LD", "VarTransform=None"),
    "SVM": ("SVM", "Gamma=0.25:Tol=0.001:VarTransform=Norm"),
    "MLP": (
        "MLP",
        "NeuronType=tanh:VarTransform=N:NCycles=600:HiddenLayers=N+5:TestRate=5:!UseRegulator",
    ),
    "MLPBNN": (
        "MLP",
        "NeuronType=tanh:VarTransform=N:NCycles=60:HiddenLayers=N+5:TestRate=5:"
        "TrainingMethod=BFGS:UseRegulator",
    ),
    "BDT": (
        "BDT",
        "NTrees=850:MinNodeSize=2.5%:MaxDepth=3:BoostType=AdaBoost:AdaBoostBeta=0.5:"
        "UseBaggedBoost:BaggedSampleFraction=0.5:SeparationType=GiniIndex:nCuts=20",
    ),
    "BDTG": (
        "BDT",
        "NTrees=1000:MinNodeSize=2.5%:BoostType=Grad:Shrinkage=0.10:UseBaggedBoost:"
        "BaggedSampleFraction=0.5:nCuts=20:MaxDepth=2",
    ),
    "BDTB": ("BDT", "NTrees=400:BoostType=Bagging:SeparationType=GiniIndex:nCuts=20"),
    # The tutorials have no single tree and no forest; these are deeper than TMVA's default.
    "Tree": ("BDT", "NTrees=1:MinNodeSize=1%:MaxDepth=12:UseYesNoLeaf=F:nCuts=40"),
    "Forest": (
        "BDT",
        "NTrees=200:BoostType=Bagging:UseRandomisedTrees:MinNodeSize=0.2%:MaxDepth=20:"
        "UseYesNoLeaf=F:nCuts=20",
    ),
    "regression BDTG": (
        "BDT",
        "NTrees=2000:BoostType=Grad:Shrinkage=0.1:UseBaggedBoost:BaggedSampleFraction=0.5:"
        "nCuts=20:MaxDepth=4",
    ),
}
CUT_EFFICIENCIES = np.arange(0.005, 1, 0.01)


def train(root, method, names):
    """The CPU seconds that training takes."""
    is_regression = method.startswith("regression")
    source, loader = root.TFile("sample.root"), root.TMVA.DataLoader("set")
    task = "Regression" if is_regression else "Classification"
    factory = root.TMVA.Factory("job", f"Silent:!DrawProgressBar:AnalysisType={task}")
    for name in names:
        loader.AddVariable(name, "F")
    if is_regression:
        loader.AddTarget("y")
    for label in ["Regression"] if is_regression else ["Signal", "Background"]:
        for part in (root.TMVA.Types.kTraining, root.TMVA.Types.kTesting):
            loader.AddTree(source.Get(label), label, 1.0, root.TCut(""), part)
        loader.SetWeightExpression("w", label)
    loader.PrepareTrainingAndTestTree(root.TCut(""), "NormMode=EqualNumEvents:!V")
    kind, settings = SETTINGS[method]
    factory.BookMethod(loader, kind, "method", settings)
    start = time.process_time()
    factory.TrainAllMethods()
    return time.process_time() - start


def scores(root, method, names, events):
    """A score for each event; for cuts, whether it passes each of the hundred boxes."""
    reader, cells = root.TMVA.Reader("Silent"), [array("f", [0]) for _ in names]
    for name, cell in zip(names, cells, strict=True):
        reader.AddVariable(name, cell)
    booked = reader.BookMVA("method", "set/weights/job_method.weights.xml")
    if method == "Cuts":
        passed = []
        for efficiency in CUT_EFFICIENCIES:
            low, high = root.std.vector["double"](), root.std.vector["double"]()
            booked.GetCuts(float(efficiency), low, high)
            passed.append(((events > np.array(low)) & (events <= np.array(high))).all(axis=1))
        return np.array(passed)
    found = []
    for event in events:
        for cell, value in zip(cells, event, strict=True):
            cell[0] = value
        is_regression = method.startswith("regression")
        found.append(
            reader.EvaluateRegression("method")[0]
            if is_regression
            else reader.EvaluateMVA("method")
        )
    return np.array(found)


if __name__ == "__main__":
    import ROOT

    test = np.load("test.npy")
    inputs = [f"x{column}" for column in range(test.shape[1])]
    seconds = train(ROOT, sys.argv[1], inputs)
    np.savez("scores.npz", seconds=seconds, scores=scores(ROOT, sys.argv[1], inputs, test))
