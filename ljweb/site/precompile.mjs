// Usage: node precompile.mjs RUNTIME LOCK_JSON, in a folder of zip archives.
// Turns their modules into bytecode with the Pyodide in RUNTIME, so that it matches the browser's Python.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const { loadPyodide } = await import(pathToFileURL(resolve(process.argv[2], "pyodide.mjs")));
const env = { PYTHONNODEBUGRANGES: "1" }; // smaller bytecode: tracebacks keep lines, not columns
const pyodide = await loadPyodide({ lockFileContents: process.argv[3], packageBaseUrl: "./", env });
pyodide.FS.mkdir("/archives");
pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root: process.cwd() }, "/archives");
pyodide.runPython(`
import importlib.util, io, marshal, pathlib, warnings, zipfile

warnings.simplefilter("ignore", SyntaxWarning)
HEADER = importlib.util.MAGIC_NUMBER + bytes(12)
READ_AS_TEXT = ("anyio/__init__.py", "app.py", "ljweb/ui/pages/")  # by anyio's lazy imports, and by Streamlit
FOR_COMPILERS = (".a", ".c", ".cpp", ".h", ".pxd", ".pyi", ".pyx", ".tp")

for path in pathlib.Path("/archives").iterdir():
    source = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
    optimize = 2 if path.name == "python_stdlib.zip" else 0  # the others read their own docstrings
    with zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            if name.endswith(".py") and not name.startswith(READ_AS_TEXT):
                code = compile(data, name, "exec", dont_inherit=True, optimize=optimize)
                name, data = name + "c", HEADER + marshal.dumps(code)
            if not name.endswith(FOR_COMPILERS):
                target.writestr(name, data)
`);
