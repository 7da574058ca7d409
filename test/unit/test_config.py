import pytest

from hardware_guard_ros import config as configs
from hardware_guard_ros import credentials
from hardware_guard_ros.errors import SetupError
from support import files

SHIPPED = (files.ROOT / "config" / "two_arms.yaml").read_text()
URDF = (files.ROOT / "config" / "two_arms.urdf").read_text()


def load(folder, text, encoding="utf-8"):
    (folder / "guard.yaml").write_bytes(text.encode(encoding))
    return configs.load(folder / "guard.yaml")


def test_the_defaults_are_safe_and_paths_start_at_the_file(tmp_path):
    config = load(tmp_path, "arms: {a: {action: /a, joints: [j], tool_frame: t}}\nlimits:\n")
    assert (config.allow_live, config.http.host, config.limits.speed_scale) == (
        False,
        "127.0.0.1",
        0.25,
    )
    assert config.state_dir == tmp_path / "state"


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    clean = load(tmp_path, SHIPPED + "watch: {still_rad: 0.001}\n")
    typed = "\ufeff\n" + (SHIPPED + "\n\nwatch: {still_rad: 1e-3}  ").replace("\n", "\r\n")
    assert load(tmp_path, typed) == clean


def test_an_arms_own_watch_values_lie_over_the_shared_ones(tmp_path):
    config = files.shipped(watch={"stale_s": 1}, arms={"left": {"watch": {"still_rad": 0.5}}})
    config = configs.load(files.write(tmp_path, config))
    assert (config.watch_of("left").stale_s, config.watch_of("left").still_rad) == (1, 0.5)
    assert config.watch_of("right").still_rad == 0.02


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("", "arms"),
        ("- a\n", "valid dictionary"),
        ("a: [", "not valid YAML"),
        ("[" * 5000, "nested too deeply"),
        ("#" * 2_000_000, "larger than"),
        (SHIPPED + "allow_live: true\n", "duplicate key"),
        (SHIPPED.replace("allow_live: false", "allow_live: no"), "allow_live"),
        (SHIPPED + "watch: {stale_s: .nan}", "watch.stale_s"),
        (SHIPPED + "watch: {stale_s: '0,5'}", "watch.stale_s"),
        (SHIPPED + "http: {host: 0.0.0.0}", "http.tls"),
        (SHIPPED + "limits: {session_s: 5000}", "max_session_s"),
        (SHIPPED + "stop_inputs: ['/my stop']", "not a ROS name"),
        (SHIPPED.replace("left_joint2", "left_joint1"), "named twice"),
        (SHIPPED.replace("right_joint2", "left_joint2"), "named twice"),
        (SHIPPED.replace("/right_arm/", "/left_arm/"), "named twice"),
        (SHIPPED.replace("1.7, 0.0]", "1.7]"), "5 values for 6 joints"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_config_names_its_cause(tmp_path, text, word):
    with pytest.raises(SetupError, match=word):
        load(tmp_path, text)


def test_utf16_is_named(tmp_path):
    with pytest.raises(SetupError, match="UTF-8"):
        load(tmp_path, SHIPPED, "utf-16")


@pytest.mark.parametrize(
    ("old", "new", "word"),
    [
        ("</robot>", "", "well-formed"),
        ('velocity="2.5"', 'velocity="0"', "velocity limit"),
        ('lower="-2.9"', 'lower="${pi}"', "not a number"),
        ('lower="-2.9"', 'lower="3"', "above its upper"),
        ('name="left_joint3"', 'name="left_elbow_joint"', "no movable joint 'left_joint3'"),
        ('<parent link="left_base"/>', '<parent link="left_bas"/>', "left_bas"),
        ('upper="2.4"', 'upper="2"', "poses.rest"),
        ('name="left_mount" type="fixed"', 'name="left_mount" type="floating"', "must be fixed"),
        ("</robot>", '<x:macro xmlns:x="http://www.ros.org/wiki/xacro"/></robot>', "xacro"),
    ],
)
def test_a_bad_urdf_names_its_cause(tmp_path, old, new, word):
    (tmp_path / "robot.urdf").write_text(URDF.replace(old, new))
    with pytest.raises(SetupError, match=word):
        files.robot(files.shipped(robot={"urdf": str(tmp_path / "robot.urdf")}))


def test_credentials_are_stored_as_hashes_that_only_their_owner_reads(tmp_path):
    token = credentials.add_agent(tmp_path, "ann", "plan")
    credentials.add_operator(tmp_path, "olga", "correct horse")
    for path in tmp_path.glob("*.json"):
        assert path.stat().st_mode & 0o077 == 0
        assert token not in path.read_text()
        assert "horse" not in path.read_text()
    known = credentials.Credentials(tmp_path)
    assert known.identify(token, 0).access == "plan"
    sign_in = known.sign_in("olga", 0)
    assert (known.identify(sign_in, 10).name, known.identify(sign_in, 1e6)) == ("olga", None)
    with pytest.raises(SetupError, match="exists"):
        credentials.add_agent(tmp_path, "ann", "live")
    (tmp_path / "agents.json").write_text(
        (tmp_path / "agents.json").read_text().replace("plan", "operator")
    )
    assert known.identify(token, 0) is None
