use super::*;

fn parsed(file: &str) -> Result<Subtitles> {
    Subtitles::of_track(file, 0.0, "10".parse().unwrap())
}

/// Lists each change of the text, after its tick at ten ticks a second.
fn timeline(file: &str) -> String {
    let changes = parsed(file).unwrap_or_else(|error| panic!("{error}, in {file}")).0;
    Vec::from_iter(changes.iter().map(|(tick, text)| format!("{tick}:{text}"))).join(" ")
}

#[test]
fn every_way_of_saving_two_cues_gives_their_words_and_times() {
    let clean = "1\n00:00:01,000 --> 00:00:02,000\nA\nB\n\n2\n00:00:01,500 --> 00:00:03,000\n42\n";
    let web = "WEBVTT\n\n00:01.000 --> 00:02.000\nA\nB\n\n00:01.500 --> 00:03.000\n42\n";
    for file in [
        clean,
        web,
        &clean.replace('\n', "\n\n"),
        &web.replace('\n', "\n\n"),
        &clean.replace("A\n", "A\n\n"),
        &clean.replace("\n\n", "\n"),
        &clean.replace("\n\n", "\n \n\u{feff}"),
        &clean.replace(':', ": "),
        &clean.replace("03,000", "03,000 X1:4 X2:9"),
        "A title\n\n00:00:01.5-->0:0:3\n42\n\n0:00:01 --> 0:00:02.000000 \n A\nB",
        "1\n00:00:01,000 --> 00:00:02,000\nA\nB\n\n2\n00:00:01,100 --> 00:00:01,200\n\n3\n00:00:01,500 --> 00:00:03,000\n42\n\n4\n00:00:01,500 --> 00:00:03,000\n42",
        "WEBVTT - title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nfirst\n00:01.000 --> 00:02.000 line:0\n \nA\nB\n\nNOTE one --> two\nthree\n\nsecond\n00:01.500 --> 00:03.000\n42\n\nNOTE end",
        "WEBVTT\n00:01.000 --> 00:02.000\nA\nB\n \nsecond\n00:01.500 --> 00:03.000\n42",
        "[Script Info]\n[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,D,,0,0,0,,{\\i1}A\\NB{note}\nComment: 0,0:00:01.00,0:00:02.00,D,,0,0,0,,C\nDialogue: 0,0:00:01.50,0:00:03.00,D,,0,0,0,,{\\p1}m 0 0 l 9 9{\\p0}42",
    ] {
        assert_eq!(timeline(file), "10:A\nB 15:A\nB\n42 20:42 30:", "{file}");
    }
}

#[test]
fn markup_goes_and_words_in_brackets_stay() {
    let shown = |header: &str, cue: &str| {
        parsed(&format!("{header}00:00:00.000 --> 00:00:01.000\n{cue}")).unwrap().at(0).to_owned()
    };
    for (cue, wanted) in [
        ("{\\an8}<i>Tom & Jerry</I>", "Tom & Jerry"),
        ("<font color=\"red\">I <3 you</font>", "I <3 you"),
        ("a<br>b<BR />c", "a\nb\nc"),
        ("&lt;i&gt; &amp;amp; caf&eacute;&#x21; it&#146;s R&D", "<i> &amp; café! it’s R&D"),
        ("<v Ann>Go<00:00:00.500><c.loud> now</c>", "Go now"),
        ("<ruby>東<rp>[</rp><rt>とう</rt><rp>]</rp>京<rt>きょう</ruby>へ", "東(とう)京(きょう)へ"),
        ("<Приём?> 1 < x and y > 2 {sic}", "<Приём?> 1 < x and y > 2 {sic}"),
        ("Go --> there\n10:30 -> 11:00", "Go --> there\n10:30 -> 11:00"),
    ] {
        assert_eq!([shown("", cue), shown("WEBVTT\n\n", cue)], [wanted; 2]);
    }
    for (cue, wanted) in [
        ("Press <Space> or <A>", "Press <Space> or <A>"),
        ("<<Bonjour>> <I hear you>", "<<Bonjour>> <I hear you>"),
        ("{y:i}a\\Nb\\hc <blink>d</blink>", "a\nb\u{a0}c d"),
    ] {
        assert_eq!(shown("", cue), wanted);
    }
}

#[test]
fn a_cue_shows_however_early_short_or_crowded_it_is() {
    assert_eq!(timeline("-00:00:00,200 --> 00:00:00,8\nA"), "0:A 8:");
    assert_eq!(timeline("00:00:01,010 --> 00:00:01,050\nA"), "11:A 12:");
    let six =
        String::from_iter((0..6).map(|at| format!("00:00:00,000 --> 00:00:01,000\nc{at}\n\n")));
    assert_eq!(timeline(&six), "0:c0\nc1\nc2\nc3\nc4\nc5 10:");
}

#[test]
fn a_cue_that_cannot_be_shown_is_a_fault_with_its_line() {
    let first = "1\n00:00:01,000 --> 00:00:02,000\nA\n\n";
    let mut cases = Vec::new();
    for times in [
        "00:00:0x,000 --> 00:00:04,000",
        "00:00:03,000 -> 00:00:04,000",
        "00:00:03,000 –> 00:00:04,000",
        "00:00:03,000 --&gt; 00:00:04,000",
        "00：00：03,000 --> 00：00：04,000",
        "00:00:03:000 --> 00:00:04:000",
        "00:00:04,000 --> 00:00:03,000",
    ] {
        cases.push((format!("{first}2\n{times}\nB"), 6));
        cases.push((format!("{first}{times}\nB"), 5));
        cases.push((format!("1\n{times}\nB\n\n{first}"), 2));
        cases.push((format!("WEBVTT\n\n{first}name\n{times}\nB"), 8));
    }
    cases.extend([
        (format!("{first}2\nsoon\nB"), 6),
        (format!("WEBVTT\n\n{first}B"), 7),
        (format!("{first}{}", "<".repeat(100_000)), 2),
        (format!("{first}{}", "B\n".repeat(16)), 2),
        ("[Script Info]\nDialogue: 0,soon".to_owned(), 2),
    ]);
    for (file, line) in cases {
        let error = parsed(&file).err().unwrap_or_else(|| panic!("{file}")).to_string();
        assert!(error.starts_with(&format!("line {line}: ")), "{error}, in {file}");
    }
}

#[test]
fn each_tick_shows_just_the_cues_that_hold_it_in_any_order() {
    let mut random = fastrand::Rng::with_seed(1);
    for header in ["", "WEBVTT\n\n"].repeat(100) {
        let mut span = |_| {
            let start = random.u32(..50);
            start..start + random.u32(1..20)
        };
        let spans = Vec::from_iter((0..8).map(&mut span));
        let time = |tick: u32| format!("00:00:{:02}.{}00", tick / 10, tick % 10);
        let cue = |(at, span): (usize, &Range<u32>)| {
            format!("{}\n{} --> {}\n<i>c{at}</i>\n\n", at + 1, time(span.start), time(span.end))
        };
        let file = header.to_owned() + &String::from_iter(spans.iter().enumerate().map(cue));
        let subtitles = parsed(&file).unwrap();
        for tick in 0..70 {
            let mut held = Vec::from_iter((0..8).filter(|&at| spans[at].contains(&tick)));
            held.sort_by_key(|&at| spans[at].start);
            let wanted = Vec::from_iter(held.iter().map(|at| format!("c{at}")));
            assert_eq!(subtitles.at(tick), wanted.join("\n"), "{file}");
        }
    }
}

#[test]
fn scraps_of_markup_give_a_fault_or_tidy_lines() {
    let mut random = fastrand::Rng::with_seed(2);
    let scraps = Vec::from_iter(
        "<|>|</|rt|rp|i|{|}|\\|\\p1|N|&|#|;|é| |\n|\n\n|1|:|,|-->|NOTE|\n0:0:1,0 --> 0:0:2,0\n"
            .split('|'),
    );
    let mut shown = 0;
    for header in ["", "WEBVTT\n\n"].repeat(2000) {
        let body = String::from_iter((0..30).map(|_| scraps[random.usize(..scraps.len())]));
        match parsed(&format!("{header}0:0:1,0 --> 0:0:2,0\n{body}")) {
            Ok(subtitles) => {
                let text = subtitles.at(10);
                assert!(text.lines().all(|line| !line.is_empty() && trim(line) == line));
                shown += usize::from(!text.is_empty());
            }
            Err(error) => assert!(error.to_string().starts_with("line "), "{error}"),
        }
    }
    assert!(shown > 2000, "{shown}");
}
