//! What a command is known by, in a recording and in a test.

/// Its text if a shell runs it, and otherwise the program's name.
pub fn identity(argv: &[String]) -> &str {
    shell_command(argv).unwrap_or_else(|| argv[0].rsplit('/').next().unwrap_or_default())
}

pub fn shell_command(argv: &[String]) -> Option<&str> {
    match argv {
        [shell, flag, command] if shell.ends_with("sh") && (flag == "-c" || flag == "-ec") => Some(command),
        _ => None,
    }
}
