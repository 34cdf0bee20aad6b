//! Turns coloured text on standard input into a picture. `ci/picture` uses it for the README.

fn main() -> std::io::Result<()> {
    print!("{}", anstyle_svg::Term::new().render_svg(&std::io::read_to_string(std::io::stdin())?));
    Ok(())
}
