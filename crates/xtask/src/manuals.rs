//! The manual page and the shells' completions. They are made from the commands' own help, so they cannot go stale.

const MPIEXEC: &str = include_str!("../../cli/src/bin/mpiexec/options/usage.txt");
const TUTTI: &str = include_str!("../../cli/src/bin/tutti/usage.txt");

/// Each file's path in an install, and its text.
pub fn files() -> Vec<(&'static str, String)> {
    let words = entries(MPIEXEC).into_iter().flat_map(|(head, _)| head.split([' ', ',']));
    let options: Vec<_> = words.filter(|word| word.starts_with('-')).collect();
    let mut commands: Vec<_> = entries(TUTTI).into_iter().filter_map(|(head, _)| head.split(' ').next()).collect();
    commands.dedup();
    let fill = |text: &str| text.replace("@OPTIONS@", &options.join(" ")).replace("@COMMANDS@", &commands.join(" "));
    let bash = fill(include_str!("../manuals/completion.bash"));
    let fish = fill(include_str!("../manuals/completion.fish"));
    vec![
        ("share/man/man1/mpiexec.1", manual_page()),
        ("share/man/man1/mpirun.1", ".so man1/mpiexec.1\n".to_owned()),
        ("share/bash-completion/completions/mpiexec", bash.clone()),
        ("share/bash-completion/completions/mpirun", bash.clone()),
        ("share/bash-completion/completions/tutti", bash),
        ("share/zsh/site-functions/_tutti", fill(include_str!("../manuals/completion.zsh"))),
        ("share/fish/vendor_completions.d/mpiexec.fish", fish.clone()),
        ("share/fish/vendor_completions.d/mpirun.fish", fish.clone()),
        ("share/fish/vendor_completions.d/tutti.fish", fish),
    ]
}

/// The lines of a help text that are indented by two spaces, each split into its head and its meaning.
fn entries(usage: &str) -> Vec<(&str, &str)> {
    let lines = usage.lines().filter_map(|line| line.strip_prefix("  ")).filter(|line| !line.starts_with(' '));
    lines.map(|line| line.split_once("  ").unwrap_or((line, ""))).collect()
}

fn manual_page() -> String {
    let escape = |text: &str| format!("\\&{}", text.trim().replace('\\', "\\e").replace('-', "\\-"));
    let (synopsis, rest) = MPIEXEC.trim_start_matches("usage: ").split_once('\n').unwrap_or_default();
    let paragraph = |line: &str| match entries(line)[..] {
        [(head, meaning)] => format!(".TP\n\\fB{}\\fR\n{}\n", escape(head), escape(meaning)),
        _ if line.is_empty() => ".PP\n".to_owned(),
        _ => escape(line) + "\n",
    };
    let description: String = rest.trim().lines().map(paragraph).collect();
    let page = include_str!("../manuals/mpiexec.1").replace("@VERSION@", env!("CARGO_PKG_VERSION"));
    page.replace("@SYNOPSIS@", &escape(synopsis)).replace("@DESCRIPTION@\n", &description)
}
