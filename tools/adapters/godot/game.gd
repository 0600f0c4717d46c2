extends Node2D
# A box runs to the right, and must jump a gap and a crate. To see it in the editor, turn on
# Debug > Visible Collision Shapes.

const SPEED := 200.0
const JUMP := 520.0
const GRAVITY := 1300.0

# For mutoscope.gd. Each variable names the property that holds it.
const MUTOSCOPE := {
	"name": "hopper",
	"version": "1",
	"controls": {"none": "", "up": "ui_up"},
	"variables": [
		{"name": "x", "property": "Player:position:x", "smooth": true},
		{"name": "y", "property": "Player:position:y", "smooth": true},
		{"name": "fall", "property": ":fall", "weight": 0.1, "rate_of": "y", "visible": false},
		{"name": "bumped", "property": ":bumped", "kind": "discrete", "visible": false},
	],
	# Only x is in no part. No control changes it, except in the step that ends a run at a wall.
	"parts": [{"variables": ["y", "fall", "bumped"], "controls": ["up"]}],
	"position": ["x", "y"],
	"progress": {"variable": "x", "direction": 1},
}

var fall := 0.0
var bumped := false
onready var player: KinematicBody2D = $Player


func _physics_process(delta: float) -> void:
	# Not is_on_floor(), which remembers the last move: that was another state's.
	var is_standing := player.test_move(player.transform, Vector2(0, 2))
	if is_standing and Input.is_action_pressed("ui_up"):
		fall = -JUMP
	fall = player.move_and_slide(Vector2(SPEED, fall + GRAVITY * delta), Vector2.UP).y
	bumped = player.is_on_wall()


# For mutoscope.gd: "win", "lose", or "" while the run goes on.
func outcome() -> String:
	if bumped or player.position.y > 400:
		return "lose"
	return "win" if player.position.x > 860 else ""
