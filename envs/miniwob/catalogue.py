"""Every page of the `miniwob` package: how long it takes, or why it is left out."""

# Typical steps, `done` included. They are estimates from each page's instruction and controls; where there is a
# solver, a task's own reference length is counted for its seed instead.
_BY_LENGTH = {
    2: """buy-ticket click-button click-color click-dialog click-dialog-2 click-link click-shape click-tab
        click-tab-2-easy click-test click-test-2 click-test-transfer click-widget count-shape count-sides drag-items
        drag-items-grid email-inbox-delete email-inbox-important focus-text focus-text-2 grid-coordinate
        identify-shape unicode-test""",
    3: """bisect-angle choose-list circle-center click-button-sequence click-collapsible click-collapsible-nodelay
        click-option click-pie-nodelay click-tab-2 click-tab-2-medium copy-paste copy-paste-2 drag-box
        drag-circle drag-single-shape draw-circle draw-line enter-date enter-text enter-text-2 enter-text-dynamic
        enter-time find-midpoint find-word highlight-text highlight-text-2 navigate-tree read-table resize-textarea
        right-angle scroll-text simple-algebra simple-arithmetic social-media text-transform use-colorwheel
        use-colorwheel-2 visual-addition""",
    4: """choose-date-easy click-checkboxes click-collapsible-2 click-collapsible-2-nodelay click-menu click-menu-2
        click-scroll-list click-tab-2-hard email-inbox email-inbox-nl-turk email-inbox-noscroll
        email-inbox-star-reply enter-password form-sequence-2 form-sequence-3 login-user phone-book read-table-2
        scroll-text-2 sign-agreement social-media-some use-autocomplete use-autocomplete-nodelay""",
    5: """choose-date-medium click-checkboxes-soft click-checkboxes-transfer drag-shapes drag-sort-numbers
        email-inbox-forward email-inbox-forward-nl email-inbox-forward-nl-turk email-inbox-reply form-sequence
        generate-number login-user-popup multi-layouts multi-orderings odd-or-even order-food search-engine
        social-media-all text-editor tic-tac-toe use-slider""",
    6: "ascending-numbers click-shades daily-calendar find-greatest",
    7: "drag-shapes-2 use-spinner",
    8: "hot-cold use-slider-2",
    10: "book-flight book-flight-nodelay choose-date choose-date-nodelay click-checkboxes-large",
    12: "guess-number",
    15: "number-checkboxes",
}
LENGTHS = dict(sorted((name, length) for length, names in _BY_LENGTH.items() for name in names.split()))

LEFT_OUT = {
    "button-delay": "it scores the seconds between two clicks",
    "chase-circle": "the circle moves with the clock",
    "click-pie": "its animation outlasts a step; use click-pie-nodelay",
    "drag-cube": "the cube keeps turning with the clock",
    "hover-shape": "it scores the seconds that the mouse rests, and ends by the clock",
    "moving-items": "the circles move with the clock",
    "simon-says": "it shows the sequence by the clock, between screens",
    "stock-market": "the price changes with the clock",
    "terminal": "its cursor is text that blinks with the clock",
}
"""Tasks whose state or score depends on time, so that replaying the actions does not restore them."""
