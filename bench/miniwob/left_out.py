"""The tasks that an agent cannot solve from text. They were chosen before any solver ran."""

LEFT_OUT = {
    "A point on a surface, which has no name or ref": (
        "bisect-angle circle-center find-midpoint grid-coordinate hot-cold right-angle"
    ),
    "A drag in a direction or along a path, with nothing named at its end": (
        "drag-circle drag-cube drag-single-shape draw-circle draw-line resize-textarea"
    ),
    "A colour that is only shown": "click-color click-shades use-colorwheel-2",
    "Shapes or pictures that have no words": (
        "click-shape count-shape count-sides drag-shapes drag-shapes-2 identify-shape number-checkboxes "
        "tic-tac-toe visual-addition"
    ),
    "Following something that moves or flashes": "chase-circle moving-items simon-says",
    "The task never gives a reward": "hover-shape",
}
