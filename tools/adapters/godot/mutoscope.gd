extends SceneTree
# Connects a Godot 3 project to Mutoscope. Each step is one physics frame of its main scene.
#
#   mutoscope tabulate -o game.muto --budget 2000 --tcp -- \
#     godot --path PROJECT --fixed-fps 30 --disable-render-loop -s mutoscope.gd
#
# The scene's root has a dictionary MUTOSCOPE and a function outcome(), as game.gd shows.
# --fixed-fps is the project's physics rate.

const NEWLINE := 10

var link := StreamPeerTCP.new()
var game: Node
var description: Dictionary
# For each variable: its node, the path of its property there, and its type.
var properties := []
# For each control, the input actions that it presses.
var actions := []
# The steps that were asked for, and the results so far.
var request := {}
var states := PoolStringArray()
var outcomes := []
var is_settled := false


func _initialize() -> void:
	var port := OS.get_environment("MUTOSCOPE_PORT")
	if not port or link.connect_to_host("127.0.0.1", int(port)) != OK:
		printerr("Start this through `mutoscope tabulate --tcp`")
		quit(1)
		return
	game = load(ProjectSettings.get_setting("application/run/main_scene")).instance()
	root.add_child(game)
	current_scene = game
	while link.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
	link.set_no_delay(true)


# The engine calls this before each physics frame, so it ends one step and begins the next.
func _iteration(_delta: float) -> bool:
	# The physics server learns of the scene during its first frame.
	if not is_settled:
		is_settled = true
		return false
	var fault := end_step() if request else ""
	if fault:
		send(refusal(fault))
		request = {}
	while not request or states.size() == request.states.size():
		if request:
			send('{"states":[%s],"outcomes":%s}' % [states.join(","), to_json(outcomes)])
		if not take_steps():
			quit()
			return true
	load_state(request.states[states.size()], request.controls[states.size()])
	return false


# Gives what has gone wrong, if anything has.
func end_step() -> String:
	for property in properties + [[game]]:
		if not is_instance_valid(property[0]) or property[0].is_queued_for_deletion():
			return "a node was freed or reloaded; end a run through outcome() alone"
	if current_scene != game:
		return "the scene was freed or reloaded; end a run through outcome() alone"
	var outcome = game.outcome()
	if typeof(outcome) != TYPE_STRING or not outcome in ["", "win", "lose"]:
		return 'outcome() failed, or did not return "win", "lose" or ""'
	states.append(saved_state())
	outcomes.append(outcome if outcome else null)
	return ""


# Answers requests until one asks for steps. False once Mutoscope has gone.
func take_steps() -> bool:
	states = PoolStringArray()
	outcomes = []
	request = {}
	var line := read_line()
	while line:
		var message: Dictionary = parse_json(line)
		if message.op == "step":
			request = message
			return true
		send(describe() if message.op == "describe" else refusal("this adapter does not draw"))
		line = read_line()
	return false


func describe() -> String:
	if not game.get("MUTOSCOPE") or not game.has_method("outcome"):
		return refusal("the main scene's script needs MUTOSCOPE and outcome()")
	description = game.MUTOSCOPE
	for action in description.controls.values():
		if action and not InputMap.has_action(action):
			return refusal("the project has no input action " + action)
	actions = []
	for control in description.controls:
		actions.append(actions_of(control))
	properties = []
	for variable in description.variables:
		var path: PoolStringArray = variable.property.split(":", true, 1)
		var node := game.get_node_or_null(path[0]) if path[0] else game
		var value = node.get_indexed(path[1]) if node and path.size() == 2 else null
		if not typeof(value) in [TYPE_BOOL, TYPE_INT, TYPE_REAL]:
			return refusal("the main scene has no number at " + variable.property)
		properties.append([node, NodePath(path[1]), typeof(value)])
	var reply := description.duplicate()
	reply.protocol = 1
	reply.fps = Engine.iterations_per_second
	reply.controls = description.controls.keys()
	return '%s,"start":%s}' % [to_json(reply).trim_suffix("}"), saved_state()]


# A chord, such as "left+jump", presses its members' actions unless it has one of its own.
func actions_of(control: String) -> Array:
	if description.controls[control]:
		return [description.controls[control]]
	var by_name := {}
	for other in description.controls:
		by_name[other.to_lower()] = description.controls[other]
	var found := []
	for piece in control.to_lower().split("+"):
		var action = by_name.get(piece.strip_edges())
		if action == null:
			return []
		if action:
			found.append(action)
	return found


func load_state(state: Array, control: int) -> void:
	paused = false
	for at in properties.size():
		var type: int = properties[at][2]
		var value = state[at] if type == TYPE_REAL else convert(round(state[at]), type)
		properties[at][0].set_indexed(properties[at][1], value)
	for action in description.controls.values():
		if action:
			Input.action_release(action)
	for action in actions[control]:
		Input.action_press(action)


# By hand, because to_json keeps only six digits.
func saved_state() -> String:
	var values := PoolStringArray()
	for property in properties:
		values.append("%.12f" % float(property[0].get_indexed(property[1])))
	return "[%s]" % values.join(",")


func refusal(cause: String) -> String:
	return to_json({"error": cause})


func send(reply: String) -> void:
	link.put_data((reply + "\n").to_utf8())


# Mutoscope sends a request only after the last reply, so a line break is the last byte that came.
func read_line() -> String:
	var bytes := PoolByteArray()
	while bytes.empty() or bytes[bytes.size() - 1] != NEWLINE:
		var result := link.get_data(int(max(1, link.get_available_bytes())))
		if result[0] != OK:
			return ""
		bytes.append_array(result[1])
	return bytes.get_string_from_utf8()
