"""How tools print cards and versions. A pattern's group names say what it reads."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from gpurig.diagnosis.explain.pages import words

_DRIVER = r"(?P<driver>\d{3}\.\d{1,3}(?:\.\d{1,3})?)\b"
_SERIES = r"\d{1,2}\.\d{1,2}"
_CAPABILITY = r"(?P<capability>\d{1,2}\.?\d)\b"
_NAME = r"(?P<gpu>[A-Z][\w\x20.-]{1,60}?)"
# A nightly or a source build (2.1.0a0, 2.1.0.dev1, 2.1.0+git1) is not the catalog's build of that number.
_RELEASE = r"(?P<release>\d{1,2}\.\d{1,2}\.\d{1,2}(?:\+(?:cu\d{2,3}|cpu))?)(?![\w+]|\.\w)"


@dataclass
class Shape:
    # Words without which a page is not searched.
    cue: str
    regex: str
    # What a match says beyond its groups.
    implies: dict[str, str] = field(default_factory=dict)

    @cached_property
    def words(self) -> frozenset[bytes]:
        return words(self.cue)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        # A space stands for any padding or line break.
        return re.compile(self.regex.replace(" ", r"\s{1,60}"), re.ASCII)


# Where two shapes give one fact, the earlier is believed.
SHAPES = (
    # nvidia-smi. Its "CUDA Version" is the newest that the driver runs, and no toolkit.
    Shape("driver version", rf"Driver Version\s{{0,60}}: {_DRIVER}"),
    Shape("kmd version", rf"KMD Version\s{{0,60}}: {_DRIVER}"),
    Shape("cuda version driver", rf"CUDA Version\s{{0,60}}: (?P<driver_cuda>{_SERIES})\b(?!\.)"),
    Shape("umd version", rf"CUDA UMD Version\s{{0,60}}: (?P<driver_cuda>{_SERIES})"),
    Shape("disp", rf"\| \d{{1,2}} {_NAME} (?:On|Off|WDDM|TCC)\s{{0,9}}\|\s{{0,9}}[0-9A-F]{{4,8}}:"),
    Shape("product name", rf"Product Name\s{{0,60}}: {_NAME}\s{{0,9}}\n"),
    Shape("gpu", rf"GPU \d{{1,2}}: {_NAME}(?: \(UUID|\s{{0,9}}\n)"),
    Shape("mib", rf"\n{_NAME}, (?:\d{{1,2}}\.\d, )?{_DRIVER}, \d{{1,6}} MiB(?:, 0x(?P<pci>[0-9A-F]{{4}})10DE)?"),
    # lspci; a card's audio and USB functions have ids too.
    Shape("nvidia corporation", r"NVIDIA Corporation (?![^\n]{0,80}(?:Audio|USB))[^\n]{1,80}\[10de:(?P<pci>\w{4})]"),
    Shape("nvidia corporation device", r"(?:VGA compatible|3D) controller: NVIDIA Corporation Device (?P<pci>\w{4})\b"),
    Shape("nvidia corporation", r"NVIDIA Corporation (?P<gpu>[A-Z]{2}\d\d[\w\x20/]{0,20}\[[^]\n]{1,60}])(?!\s\[10de)"),
    # The kernel module and DKMS.
    Shape("pci id", r"PCI ID: 10de:(?P<pci>[0-9a-f]{4})"),
    Shape("nvrm installed", r"The NVIDIA (?!GPU)(?P<gpu>[\w\x20.-]{2,60}?) GPU installed"),
    Shape("unix open", rf"UNIX Open Kernel Module for \w{{1,9}} {_DRIVER}", {"modules": "open"}),
    Shape("unix module", rf"UNIX \w{{1,9}} Kernel Module {_DRIVER}", {"modules": "proprietary"}),
    Shape("supported open nvrm", r"not supported by open", {"modules": "open"}),
    Shape("nvrm ignore", rf"The {_DRIVER} NVIDIA driver will"),
    Shape("nvrm release", rf"NVIDIA {_DRIVER} driver release"),
    Shape("nvidia", rf"nvidia(?:-[a-z0-9-]{{1,20}})?(?:/|, ){_DRIVER}(?:, (?P<kernel>\d[\w.+-]{{1,60}}),|/build)"),
    # nvcc.
    Shape("compilation tools", rf"compilation tools, release (?P<cuda>{_SERIES})"),
    Shape("detected cuda", rf"detected CUDA version \((?P<cuda>{_SERIES})"),
    Shape("cuda targets", rf"/cuda-(?P<cuda>{_SERIES})/bin/\.\./"),
    Shape("gcc later", r"versions later than (?P<gcc_max>\d{1,2})\b"),
    Shape("compiler identification", r"compiler identification is GNU (?P<gcc>\d{1,2}\.\d{1,2}\.\d)"),
    # torch's collect_env, pip, and the frameworks' own words.
    Shape("nvidia driver version", rf"Nvidia driver version: {_DRIVER}"),
    Shape("cuda runtime version", rf"CUDA runtime version: (?P<cuda>{_SERIES})"),
    Shape("gcc version", r"GCC version: \([^)\n]{1,80}\) (?P<gcc>\d{1,2}\.\d{1,2}\.\d)"),
    Shape("python version", rf"Python version: (?P<python>{_SERIES})"),
    Shape("pytorch version", rf"PyTorch [Vv]ersion: {_RELEASE}", {"framework": "torch"}),
    Shape("used build pytorch", rf"used to build PyTorch: (?P<torch_cuda>{_SERIES})"),
    Shape("torch", rf"torch(?<![\w-]torch)(?:==|-|:? ){_RELEASE}", {"framework": "torch"}),
    Shape("tensorflow version", rf"TensorFlow version:? {_RELEASE}", {"framework": "tensorflow"}),
    Shape("tensorflow", rf"tensorflow(?:[-_]gpu)?(?:==|-| ){_RELEASE}", {"framework": "tensorflow"}),
    Shape("jaxlib", rf"jaxlib(?:==|-|:? ){_RELEASE}", {"framework": "jax"}),
    Shape("onnxruntime gpu", rf"onnxruntime[-_]gpu(?:==|-| ){_RELEASE}", {"framework": "onnxruntime"}),
    Shape("found version", r"too old \(found version (?P<cuda_number>\d{4,5})\)"),
    Shape("kernel reported", rf"kernel reported version is: {_DRIVER}"),
    Shape("capability sm", rf"(?:\n|: )\s{{0,20}}{_NAME} with CUDA capability sm_{_CAPABILITY}"),
    Shape(
        "found capability", rf"Found GPU\d{{1,2}} {_NAME} which is of \w{{4,7}} capability (?:\(CC\) )?{_CAPABILITY}"
    ),
    Shape("pci bus capability", rf"name: {_NAME}, pci bus id: [\w:.]{{1,20}}, compute capability: {_CAPABILITY}"),
    # Whose log it is, where it gives no version.
    Shape("pytorch", "PyTorch", {"framework": "torch"}),
    Shape("torch", r"torch[/\\.]", {"framework": "torch"}),
    Shape("jax", r"jax[/\\.]", {"framework": "jax"}),
    Shape("tensorflow", r"tensorflow[/\\.]", {"framework": "tensorflow"}),
    Shape("cupy", r"cupy[/\\._]", {"framework": "cupy"}),
    Shape("onnxruntime", r"onnxruntime[/\\.:]", {"framework": "onnxruntime"}),
    Shape(
        "visible devices", r"""CUDA_VISIBLE_DEVICES(?:=| is set to:? )(?:""|''|["']?-1|\n)""", {"cards_hidden": "true"}
    ),
)
