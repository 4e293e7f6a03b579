; A per-user installer: it needs no administrator. release/windows.py gives the values in capitals.

; A 64-bit installer where NSIS can make one, since Wine without its 32-bit half runs no other.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
  Target amd64-unicode
!else
  Unicode true
!endif
SetCompressor /SOLID lzma
RequestExecutionLevel user
ManifestDPIAware true

!include LogicLib.nsh
!include MUI2.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Contrail"
!define CLASSES "Software\Classes"
!define CASE_TYPE "Contrail.Case"

Name "Contrail"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Contrail"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation
BrandingText "Contrail ${VERSION}"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${PICTURE}"
!define MUI_DIRECTORYPAGE_TEXT_TOP "Contrail will be installed for you alone, in this folder. \
  It gets an entry in the Start menu, and opens .contrail case files."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_RUN "$INSTDIR\Contrail.exe"
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Contrail will be removed from this folder. Your cases, reports and settings stay."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

VIProductVersion "${NUMBERS}"
VIAddVersionKey ProductName "Contrail"
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey FileDescription "Contrail installer"
VIAddVersionKey CompanyName "${AUTHORS}"
VIAddVersionKey LegalCopyright "${AUTHORS}. MIT licence."

; Windows cannot replace or remove a running program, and half an installation is worse than none.
!macro WaitUntilClosed program
  ${While} ${FileExists} "$INSTDIR\${program}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Close ${program}, then try again." /SD IDCANCEL IDCANCEL`
      Abort "${program} is in use."
    ${EndIf}
  ${EndWhile}
!macroend

!macro TellExplorerOfFileTypes
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Section
  !insertmacro WaitUntilClosed Contrail.exe
  !insertmacro WaitUntilClosed contrail-cli.exe
  ; An earlier version removes its own files, so that none of its libraries is left to be loaded.
  ${If} ${FileExists} "$INSTDIR\Uninstall Contrail.exe"
    ExecWait '"$INSTDIR\Uninstall Contrail.exe" /S _?=$INSTDIR'
  ${EndIf}

  SetOutPath "$INSTDIR"
  File /r "${FILES}"
  WriteUninstaller "$INSTDIR\Uninstall Contrail.exe"
  ; The program starts here, and so do its Open dialogs.
  SetOutPath "$PROFILE"
  CreateShortcut "$SMPROGRAMS\Contrail.lnk" "$INSTDIR\Contrail.exe" "" "" 0 SW_SHOWNORMAL "" "${SUMMARY}"

  WriteRegStr HKCU "${CLASSES}\.contrail" "" "${CASE_TYPE}"
  WriteRegStr HKCU "${CLASSES}\${CASE_TYPE}" "" "Contrail case"
  WriteRegStr HKCU "${CLASSES}\${CASE_TYPE}\DefaultIcon" "" "$INSTDIR\Contrail.exe,0"
  WriteRegStr HKCU "${CLASSES}\${CASE_TYPE}\shell\open\command" "" '"$INSTDIR\Contrail.exe" "%1"'
  !insertmacro TellExplorerOfFileTypes

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "Contrail"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\Contrail.exe,0"
  WriteRegStr HKCU "${UNINSTALL_KEY}" Publisher "${AUTHORS}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\Uninstall Contrail.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\Uninstall Contrail.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro WaitUntilClosed Contrail.exe
  !insertmacro WaitUntilClosed contrail-cli.exe
  !include "${REMOVALS}"
  Delete "$INSTDIR\Uninstall Contrail.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Contrail.lnk"

  ReadRegStr $0 HKCU "${CLASSES}\.contrail" ""
  ${If} $0 == "${CASE_TYPE}"
    DeleteRegKey HKCU "${CLASSES}\.contrail"
  ${EndIf}
  DeleteRegKey HKCU "${CLASSES}\${CASE_TYPE}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  !insertmacro TellExplorerOfFileTypes
SectionEnd
