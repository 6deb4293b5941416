fn main() -> std::process::ExitCode {
    wf::main()
}
