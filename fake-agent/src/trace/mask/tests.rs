use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::trace::{Bytes, Event, Record, Stream};

#[test]
fn each_kind_of_secret_is_masked_and_nothing_else() {
    let cases = [
        (
            r#"{"headers":[{"name":"X","value":"a\"b"}],"k":"v"}"#,
            r#"{"headers":[{"name":"X","value":"****"}],"k":"v"}"#,
        ),
        (r#"{"env":{"A":"bc"},"value":"kept"}"#, r#"{"env":{"A":"**"},"value":"kept"}"#),
        (r#"{"api_key": "abc", "maxTokens": 5, "a":"b"}"#, r#"{"api_key": "***", "maxTokens": 5, "a":"b"}"#),
        (
            r#"{"args":["--token","abc","x","--api-key=de","y"]}"#,
            r#"{"args":["--token","***","x","--api-key=**","y"]}"#,
        ),
        (
            r#"{"url":"https://me:pw@h:80/?access_token=ab&x=1"}"#,
            r#"{"url":"https://me:**@h:80/?access_token=**&x=1"}"#,
        ),
        ("sent Authorization: Bearer abc.def to it", "sent Authorization: Bearer ******* to it"),
        ("Authorization: Basic dXNlcg== sent", "Authorization: Basic ******** sent"),
        (r#"curl -H "Authorization: Token ab" x"#, r#"curl -H "Authorization: ********" x"#),
        ("key \x1b[32msk-ab\x1b[0m ok", "key \x1b[32msk-**\x1b[0m ok"),
        (r#"["token\u001b[0m\u001b[2m=\u001b[0mab"]"#, r#"["token\u001b[0m\u001b[2m=\u001b[0m**"]"#),
        ("DB_PASS=a;b&c, token=d&x=1", "DB_PASS=*****, token=*&x=1"),
        ("pg://me:a@b@db/x@y pg://me:a/b@db h://h:80/@x", "pg://me:***@db/x@y pg://me:***@db h://h:80/@x"),
        ("password:\tab 'token' => 'cd' token := ef", "password:\t** 'token' => '**' token := **"),
        (r#"["password:\tab"]"#, r#"["password:\t**"]"#),
        ("apiKey: string = 'ab'", "apiKey: ****** = '**'"),
        (r#"{"password": 4070, "n": 23}"#, r#"{"password": 1111, "n": 23}"#),
        (
            "-----BEGIN PGP PRIVATE KEY BLOCK-----\nA-B: c\n\nde\n-----END PGP PRIVATE KEY BLOCK-----\nok",
            "-----BEGIN PGP PRIVATE KEY BLOCK-----\n******\n\n**\n-----END PGP PRIVATE KEY BLOCK-----\nok",
        ),
        (
            r#"{"requestedSchema":{"properties":{"env":{"type":"string"}}},"env":{"A":"b"}}"#,
            r#"{"requestedSchema":{"properties":{"env":{"type":"string"}}},"env":{"A":"*"}}"#,
        ),
        ("Cookie: a=b; c=d", "Cookie:*********"),
        (r#"export OPENAI_KEY="ab cd" X=1"#, r#"export OPENAI_KEY="*****" X=1"#),
        ("{ apiKey: 'ab', n: 1 } password: cd", "{ apiKey: '**', n: 1 } password: **"),
        ("run --api-key abc --fast now", "run --api-key *** --fast now"),
        ("bad key sk-ant-a1 in task-7 (ghp_b2)", "bad key sk-****** in task-7 (ghp_**)"),
        (r#"{"out":"{\"token\": \"ab\"}\nsk-cd\n"}"#, r#"{"out":"{\"token\": \"**\"}\nsk-**\n"}"#),
        (r#"[{"name":"GH_TOKEN","value":"ab"},{"value":"c"}]"#, r#"[{"name":"GH_TOKEN","value":"**"},{"value":"c"}]"#),
        (
            r#"["-----BEGIN PRIVATE KEY-----\nab\ncd\n-----END PRIVATE KEY-----\nok"]"#,
            r#"["-----BEGIN PRIVATE KEY-----\n**\n**\n-----END PRIVATE KEY-----\nok"]"#,
        ),
        ("if token == $TOKEN at http://h:80/x", "if token == $TOKEN at http://h:80/x"),
        (r#"{"text":"the token is kept","n":"x"}"#, r#"{"text":"the token is kept","n":"x"}"#),
    ];
    for (text, expected) in cases {
        assert_eq!(Masker::masked(text), expected);
    }
}

/// In each case the secrets are the `Z`s and the `7`s, and nothing else may change.
#[test]
fn secrets_are_found_by_where_acp_carries_them() {
    let cases = [
        r#"{"mcpServers":[{"name":"a","url":"https://ZZ@h:80/v1/ZZZZZZZZZZZZZZZ9/mcp?k=ZZ&b=Z#c=Z"}]}"#,
        r#"{"mcpServers":[{"args":["-y","--key","ZZ","-H","ZZZZ","--auth=ZZ","pg://ZZZ@h/db?x=Z","GITHUB_PAT=ZZ"]}]}"#,
        r#"{"prompt":[{"uri":"ssh://git@h/a1b2c3d4e5f6a7b8c9?line=1"}],"args":["--key","name"]}"#,
        r#"{"credentials":"ZZ","headers":"ZZ","token":{"value":"ZZ","pin":[77]},"apiKeys":["ZZ"],"n":2}"#,
        r#"{"http_headers":{"a":"Z"},"envVars":{"a":"Z"},"extraEnv":["Z"],"venv":"a","tokens":{"in":5,"id":"Z"}}"#,
        r#"{"id":2,"result":{"content":{"name":"ZZ","age":77,"tags":["Z"],"ok":true},"action":"accept"}}"#,
        r#"{"id":2,"result":{"content":"a file"}} {"params":{"result":{"content":{"type":"text"}}}}"#,
        "curl -u me:ZZ https://h/?key=ZZ&page=2&sig=ZZ Server=a;Pwd=ZZ DB_PASS_2=ZZ",
        "hf_ZZ gsk_ZZ ya29.ZZ npm_ZZZZZZZZZZZZZZZ9 npm_config_cache ASIAN",
        "{\n  \"apiKey\": \"ZZ\",\n  \"env\": {\n    \"A\": \"ZZ\"\n  },\n  \"a\": \"b\"\n}",
        "{\"env\":{\"A\":\n{\"a\":\"b\"}",
    ];
    for text in cases {
        assert_eq!(Masker::masked(text), text.replace("Z9", "**").replace('Z', "*").replace("77", "11"));
    }
}

#[test]
fn find_gives_whole_secrets_and_no_plain_settings() {
    let text = r#"{"env":{"LOG":"debug","DB":"long-enough"},"password":"pw","note":"use sk-abc"}"#;
    assert_eq!(
        Masker::find(text).into_iter().map(|range| &text[range]).collect::<Vec<_>>(),
        ["long-enough", "pw", "sk-abc"]
    );
}

fn secrets_of(value: &str) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.add_variable("MY_TOKEN", value);
    secrets
}

#[test]
fn a_value_is_found_in_each_spelling() {
    let secrets = secrets_of("ab/cd@ef-gh");
    let cases = [
        ("ab%2Fcd%40ef-gh!", "***************!"),
        ("ab/cd\r\n  @e\x1b[1mf-gh", "*****\r\n  **\x1b[1m****"),
        (r#""\"ab\\\/cd\\u0040ef-gh\"""#, r#""\"********************\"""#),
        ("got ab/cd@… (900 bytes)", "got ******… (900 bytes)"),
        ("ab/cd@ef-g", "ab/cd@ef-g"),
    ];
    for (text, expected) in cases {
        assert_eq!(secrets.masked(text), expected);
    }
    let long: String = (0..900).map(|number| format!("{number:x}")).collect();
    let text = format!("{}{long}", ".".repeat((1 << 20) - 100));
    assert_eq!(secrets_of(&long).masked(&text).trim_matches('.'), "*".repeat(long.len()));
    for harmless in ["true", "xxxxxxxxxxxx", "/dev/null"] {
        assert_eq!(secrets_of(harmless).masked(harmless), harmless);
    }
}

fn mask_live(secrets: &mut Secrets, reads: &[&[u8]]) -> Vec<u8> {
    let mut stream = LiveStream::of_frames();
    let mut masked: Vec<_> = reads.iter().map(|read| read.to_vec()).collect();
    masked.iter_mut().for_each(|read| stream.mask(read, secrets));
    masked.concat()
}

#[test]
fn a_value_that_is_an_ordinary_word_leaves_a_frames_meaning_alone() {
    let frame =
        br#"{"id":12345678,"method":"session/prompt","params":{"sessionId":"session-1","cwd":"/srv/postgres"}}"#;
    for value in
        ["12345678", "session/prompt", "sessionId", "session-1", "session-abc123456", "postgres", "params\":{\"ses"]
    {
        for size in [1, 5, frame.len()] {
            assert_eq!(mask_live(&mut secrets_of(value), &frame.chunks(size).collect::<Vec<_>>()), frame, "{value}");
        }
    }
}

fn mask_run(secrets: &Secrets, events: impl IntoIterator<Item = Event>) -> Vec<Event> {
    let mut records: Vec<_> = events.into_iter().map(|event| Record { t: 0, pid: 1, event }).collect();
    let before = records.clone();
    assert_eq!(secrets.mask_run(&mut records), records != before);
    records.into_iter().map(|record| record.event).collect()
}

fn says(text: &str) -> Event {
    Event::Write { data: Bytes(format!("{}\n", json!({"text": text})).into()), line: 0, burst: false }
}

fn prints(bytes: impl AsRef<[u8]>) -> Event {
    Event::Output { stream: Stream::Stdout, data: Bytes(bytes.as_ref().into()) }
}

#[test]
fn the_agents_text_is_no_secret_when_the_client_prints_it() {
    let cases = [
        (r#"{"token": "FIRST-PART caf\u00e9\n"}"#, None),
        ("token: FIRST-PART\ntoken: N1Z", None),
        (r#"{"token": "<b>FIRST-PART</b> hunter2"}"#, Some(r#"{"token": "***FIRST-PART**** *******"}"#)),
        (r#"{"token": "hunter2"}"#, Some(r#"{"token": "*******"}"#)),
    ];
    for (printed, expected) in cases {
        let events = [says("FIRST-"), says("PART café N1Z"), prints(printed)];
        assert_eq!(mask_run(&secrets_of("RST-PART"), events)[2], prints(expected.unwrap_or(printed)));
    }
}

#[test]
fn a_value_that_the_agent_only_repeats_stays_secret() {
    let sends = |text| Event::Read(Bytes(format!("{}\n", json!({"text": text})).into()));
    let events = |text| [sends(text), says(text), prints(text), Event::Trouble(text.into())];
    assert_eq!(mask_run(&secrets_of("opensesame"), events("opensesame")), events("**********"));
}

#[test]
fn a_value_that_is_also_a_term_of_the_conversation_is_left_alone() {
    let line = |frame: Value| Bytes(format!("{frame}\n").into());
    let writes = |frame| Event::Write { data: line(frame), line: 0, burst: false };
    let conversations = [
        [Event::Read(line(json!({"name": "terminal-app"}))), writes(json!({"phase": "terminal"}))],
        [Event::Read(line(json!({"terminal": true}))), says("on a terminal")],
    ];
    for events in conversations {
        assert_eq!(mask_run(&secrets_of("terminal"), events.clone()), events);
    }
}

/// JSON in which each character of each string is spelled in the way that the next of `ways` picks.
fn respell(value: &Value, ways: &[u8]) -> Vec<u8> {
    let (plain, mut ways) = (value.to_string(), ways.iter().cycle());
    let (mut spelled, mut in_string) = (String::new(), false);
    let mut characters = plain.chars();
    while let Some(mut character) = characters.next() {
        in_string ^= character == '"';
        if character == '"' || !in_string {
            spelled.push(character);
            continue;
        }
        if character == '\\' {
            character = characters.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped }).unwrap();
        }
        let units = character.encode_utf16(&mut [0; 2]).to_vec();
        match (ways.next().unwrap(), character) {
            (0, _) => spelled.extend(units.iter().map(|unit| format!("\\u{unit:04x}"))),
            (1, _) => spelled.extend(units.iter().map(|unit| format!("\\u{unit:04X}"))),
            (2 | 3, '/') | (_, '"' | '\\') => spelled.extend(['\\', character]),
            (_, '\n') => spelled.push_str("\\n"),
            _ => spelled.push(character),
        }
    }
    spelled.into()
}

fn cut<'a>(mut bytes: &'a [u8], sizes: &[usize]) -> Vec<&'a [u8]> {
    let mut sizes = sizes.iter().cycle();
    std::iter::from_fn(|| bytes.split_off(..bytes.len().min(*sizes.next()?)).filter(|read| !read.is_empty())).collect()
}

/// How many letters of a generated secret are left in a frame. No other text in these tests has such letters.
fn letters_left(masked: &[u8]) -> usize {
    serde_json::from_slice::<Value>(masked).unwrap().to_string().matches(['Q', 'W', 'Z']).count()
}

fn ways() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(0..6u8, 1..8)
}

fn sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(prop_oneof![Just(1), 1..9usize, 1..200usize], 1..4)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn no_escape_or_read_boundary_hides_a_secrets_place(
        secret in "[QWZ]([QWZ/+é😀]|[;&][QWZ]){3,12}", ways in ways(), sizes in sizes(),
    ) {
        let word = secret.replace(['/', '&'], "");
        let frames = [
            json!({"env": [{"name": "A", "value": secret}], "apiKey": secret, "secrets": {"a": [secret]}}),
            json!({"result": {"content": {"name": secret}}}),
            json!({"args": ["--token", secret]}),
            json!({"text": format!("postgresql://me:{secret}@db/x and pg://me:12{word}@{word}@db")}),
            json!({"text": format!("Bearer {secret} then\nMY_SECRET_ACCESS_KEY={secret} or sk-{secret}")}),
            json!({"text": format!("Authorization: Basic {secret}\nCookie: a={secret}\ncurl -u me:{secret}")}),
            json!({"text": json!({"password": format!("Q\"'{secret}")}).to_string()}),
            json!({"text": format!("-----BEGIN PRIVATE KEY-----\n{secret}\n-----END PRIVATE KEY-----")}),
            json!({"mcpServers": [{"url": format!("https://{word}@h/p?a={word}&b={word}"), "args": ["--key", secret]}]}),
        ];
        for mut frame in frames {
            frame["after"] = "kept".into();
            let masked = mask_live(&mut Secrets::default(), &cut(&respell(&frame, &ways), &sizes));
            prop_assert_eq!(letters_left(&masked), 0, "{}", String::from_utf8_lossy(&masked));
            prop_assert_eq!(&serde_json::from_slice::<Value>(&masked)?["after"], "kept");
        }
    }

    #[test]
    fn no_escape_or_read_boundary_hides_a_known_value(
        value in r#"[QWZ]{2}9[QWZ][QWZ/"\\ é😀]{6,20}[QWZ]{2}"#, is_nested: bool, ways in ways(), sizes in sizes(),
    ) {
        let text = format!("using {value} now");
        let frame = respell(&json!({"text": if is_nested { json!([text]).to_string() } else { text }}), &ways);
        let reads = cut(&frame, &sizes);
        // A trace that is written as it happens cannot take back the first characters.
        let live = mask_live(&mut secrets_of(&value), &reads);
        prop_assert!(letters_left(&live) <= 3, "{}", String::from_utf8_lossy(&live));

        for event in [|read: &[u8]| Event::Read(Bytes(read.into())), |read: &[u8]| prints(read)] {
            let masked = mask_run(&secrets_of(&value), reads.iter().map(|read| event(read)));
            let bytes = masked.into_iter().flat_map(|event| match event {
                Event::Read(data) | Event::Output { data, .. } => data.0,
                other => panic!("{other:?}"),
            });
            prop_assert_eq!(letters_left(&bytes.collect::<Vec<_>>()), 0);
        }
    }

    #[test]
    fn masked_json_is_json_of_the_same_length(
        text in r#"(token|=|:| |"|'|\\|\n|\t|\x01|\x1b\[|0m|é|😀|;|sk-|Bearer|://|@|-----BEGIN PRIVATE KEY-----|Cookie|a){0,12}"#,
        sizes in sizes(),
    ) {
        let frame = json!({"text": text, &text: [1, text], "env": {"a": text}, "mcpServers": [text], "n": 2}).to_string();
        let live = mask_live(&mut secrets_of(&text), &cut(frame.as_bytes(), &sizes));
        for masked in [Masker::masked(&frame).into_bytes(), live] {
            prop_assert_eq!(masked.len(), frame.len());
            prop_assert_eq!(&serde_json::from_slice::<Value>(&masked)?["n"], 2);
        }
    }
}
