<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-contrail-case">
    <comment>Contrail case</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="contrail"/>
    <glob pattern="*.contrail"/>
  </mime-type>
</mime-info>
