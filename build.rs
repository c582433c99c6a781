//! Names the build by a hash of its source, so that ranks can tell whether they run the same one.
//! One source compiled for two processors or two MPIs has one name.
//!
//! Also gives the program an RPATH to its MPI, as `mpicc` would, so that it starts on a node where
//! the site's module is not loaded.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for file in sources(Path::new("src"))? {
        for byte in fs::read(file)? {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3); // FNV-1a
        }
    }
    println!("cargo::rustc-env=GRIDRACE_BUILD={hash:016x}");
    if env::var_os("CARGO_FEATURE_MPI").is_some() {
        for directory in mpi_directories(&mpi_flags().unwrap_or_default()) {
            println!("cargo::rustc-link-arg=-Wl,-rpath,{}", directory.display());
        }
    }
    Ok(())
}

/// The linker's flags for the MPI, looked for in the order in which the `mpi` crate looks.
fn mpi_flags() -> Option<String> {
    let setting = |name| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).ok()
    };
    let output = |program: &str, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).output().ok()?;
        String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
    };
    let package = |name: &str| output("pkg-config", &["--libs", name]);
    (setting("MPI_PKG_CONFIG").and_then(|name| package(&name)))
        .or_else(|| package(&(setting("CRAY_MPICH_DIR")? + "/lib/pkgconfig/mpich.pc")))
        .or_else(|| output(&setting("MPICC").unwrap_or("mpicc".into()), &["-show"]))
        .or_else(|| package("mpich"))
        .or_else(|| package("ompi"))
}

/// The `-L` directories that hold one of the `-l` libraries, unless as a link to the system's own.
fn mpi_directories(flags: &str) -> Vec<PathBuf> {
    let words = words(flags);
    let values = |flag| words.iter().filter_map(move |word| word.strip_prefix(flag));
    let holds_a_library = |directory: &PathBuf| {
        values("-l")
            .filter_map(|name| directory.join(format!("lib{name}.so")).canonicalize().ok())
            .any(|library| !library.parent().is_some_and(is_system_directory))
    };
    values("-L").map(PathBuf::from).filter(holds_a_library).collect()
}

/// Splits at the spaces that are outside quotes. Intel's `mpicc` quotes its paths.
fn words(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let words = line.split(|character: char| {
        is_quoted ^= matches!(character, '"' | '\'');
        character.is_whitespace() && !is_quoted
    });
    words.map(|word| word.replace(['"', '\''], "")).collect()
}

/// Where the loader looks anyway. An RPATH to one of these would only reorder its search.
fn is_system_directory(directory: &Path) -> bool {
    let is_multiarch = directory.to_string_lossy().ends_with("-linux-gnu");
    let directory = directory.parent().filter(|_| is_multiarch).unwrap_or(directory);
    ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].map(Path::new).contains(&directory)
}

fn sources(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        let is_code = path.extension().is_some_and(|ending| ending == "rs" || ending == "wgsl");
        return Ok(is_code.then(|| path.to_owned()).into_iter().collect());
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        files.extend(sources(&entry?.path())?);
    }
    files.sort();
    Ok(files)
}
