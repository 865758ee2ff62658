//! What `new` writes. `.ci/packages` builds such projects, and runs their tests.

use toml::{Table, Value};

use crate::Folder;

fn dependencies(folder: &Folder, project: &str) -> [Value; 3] {
    let [host, kernels] = ["Cargo.toml", "kernels/Cargo.toml"]
        .map(|file| toml::from_slice::<Table>(&folder.read(&format!("{project}/{file}"))).unwrap());
    [
        kernels["dependencies"]["ptxkit"].clone(),
        host["dependencies"]["ptxkit-host"].clone(),
        host["build-dependencies"]["ptxkit-build"].clone(),
    ]
}

#[test]
fn a_project_takes_this_release_or_what_is_named() {
    let folder = Folder::new();
    folder.run("new plain", 0);
    assert!(
        dependencies(&folder, "plain")
            .iter()
            .all(|it| it.as_str() == Some(env!("CARGO_PKG_VERSION")))
    );

    folder.run("new some/where/My-app --git file:///a\"b\\␣project-name", 0);
    let is_url = |it: &Value| it["git"].as_str() == Some("file:///a\"b\\ project-name");
    assert!(dependencies(&folder, "some/where/My-app").iter().all(is_url));
    let main = String::from_utf8(folder.read("some/where/My-app/src/main.rs")).unwrap();
    assert!(
        main.contains("use My_app_kernels as") && main.contains("!(\"My-app-kernels\")"),
        "{main}"
    );

    let homes = ["device", "host", "host/build"].map(|home| folder.path("a 'kit'").join(home));
    for home in &homes {
        std::fs::create_dir_all(home).unwrap();
        std::fs::write(home.join("Cargo.toml"), "").unwrap();
    }
    folder.run("new local/ --path a␣'kit'", 0);
    let paths = dependencies(&folder, "local")
        .map(|it| std::path::PathBuf::from(it["path"].as_str().unwrap()));
    assert_eq!(paths, homes.map(|home| home.canonicalize().unwrap()));
}

#[test]
fn a_bad_request_writes_nothing() {
    let folder = Folder::new();
    folder.run("new 3d", 2).says("start with a letter");
    folder.run("new a␣b", 2).says("only letters");
    folder.run("new .", 2).says("cannot name a package");
    folder.run("new ptxkit-host", 2).says("is taken");
    folder.run("new test", 2).says("is taken");
    folder.run("new in", 2).says("exists already");
    folder.run("new app --path nowhere", 2).says("top folder of ptxkit");
    folder.run("new app --path . --git url", 2).says("cannot be used with");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);

    folder.run("new app", 0);
    folder.write("app/src/main.rs", "mine");
    folder.run("new app", 2).says("exists already");
    assert_eq!(folder.read("app/src/main.rs"), b"mine");
}
