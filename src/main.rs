fn main() -> std::process::ExitCode {
    mutoscope::run_command_line()
}
