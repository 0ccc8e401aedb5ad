"""The settings of a private session. Whatever blinks, fades, keeps a history or shows the time is off."""

BUS = """\
<busconfig>
  <type>session</type>
  <listen>unix:path={socket}</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow send_destination="*" eavesdrop="true"/>
    <allow eavesdrop="true"/>
    <allow own="*"/>
  </policy>
</busconfig>
"""
"""It lists no service folders, so nothing starts that we did not start."""

_GTK = """\
[Settings]
gtk-cursor-blink=false
gtk-enable-animations=false
gtk-recent-files-enabled=false
gtk-overlay-scrolling=false
gtk-font-name=DejaVu Sans 10
"""

# There is no root menu and no key that starts a program, so there is no way to a terminal.
_OPENBOX = """\
<openbox_config xmlns="http://openbox.org/3.4/rc">
  <theme><titleLayout>LC</titleLayout><animateIconify>no</animateIconify></theme>
  <desktops><number>1</number></desktops>
  <placement><policy>Smart</policy><center>yes</center></placement>
  <keyboard>
    <keybind key="A-Tab"><action name="NextWindow"/></keybind>
    <keybind key="A-F4"><action name="Close"/></keybind>
  </keyboard>
  <mouse>
    <context name="Client Titlebar">
      <mousebind button="Left" action="Press"><action name="Focus"/><action name="Raise"/></mousebind>
    </context>
    <context name="Titlebar"><mousebind button="Left" action="Drag"><action name="Move"/></mousebind></context>
    <context name="Close"><mousebind button="Left" action="Click"><action name="Close"/></mousebind></context>
  </mouse>
  <applications>
    <application type="normal"><focus>yes</focus><maximized>yes</maximized></application>
    <application class="Galculator"><maximized>no</maximized></application>
    <application type="dialog"><focus>yes</focus></application>
  </applications>
</openbox_config>
"""

_APPLICATIONS = """\
[org/xfce/mousepad/preferences/file]
monitor-changes=false
session-restore='never'

[org/xfce/mousepad/preferences/view]
word-wrap=true

[org/xfce/mousepad/preferences/window]
recent-menu-items=uint32 0

[org/gnome/gnumeric/autocorrect]
first-letter=false
init-caps=false
names-of-days=false
replace=false

[org/gnome/gnumeric/core/gui/editing]
autocomplete=false
recalclag=1

[org/gnome/gnumeric/core/gui/toolbars]
format-visible=false
object-visible=false
standard-visible=false

[org/gtk/settings/file-chooser]
startup-mode='cwd'
"""

# Only the list view names its files. The status bar shows free space, and the side pane the user's name.
_THUNAR = """\
<channel name="thunar" version="1.0">
  <property name="default-view" type="string" value="ThunarDetailsView"/>
  <property name="last-view" type="string" value="ThunarDetailsView"/>
  <property name="last-details-view-visible-columns" type="string" value="THUNAR_COLUMN_NAME"/>
  <property name="last-location-bar" type="string" value="ThunarLocationButtons"/>
  <property name="last-side-pane" type="string" value="void"/>
  <property name="last-statusbar-visible" type="bool" value="false"/>
  <property name="misc-thumbnail-mode" type="string" value="THUNAR_THUMBNAIL_MODE_NEVER"/>
  <property name="misc-volume-management" type="bool" value="false"/>
</channel>
"""

_OPENERS = """\
[Default Applications]
text/plain=org.xfce.mousepad.desktop
application/x-gnumeric=org.gnumeric.gnumeric.desktop
"""

FILES = {
    "gtk-3.0/settings.ini": _GTK,
    "openbox/rc.xml": _OPENBOX,
    "glib-2.0/settings/keyfile": _APPLICATIONS,
    "xfce4/xfconf/xfce-perchannel-xml/thunar.xml": _THUNAR,
    "Mousepad/accels.scm": '(gtk_accel_path "<Actions>/win.file.reload" "F5")\n',
    "mimeapps.list": _OPENERS,
}
"""By path within the session's configuration folder."""
