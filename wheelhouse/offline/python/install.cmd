@echo off
rem Installs this bundle with no network, on the Python that it carries. Run: install.cmd --venv DIR
rem It takes every option of install.py.
setlocal DisableDelayedExpansion
set "bundle=%~dp0."
for %%v in (PYTHONHOME archive found venv place for_now work sum) do set "%%v="
set "cpu=%PROCESSOR_ARCHITECTURE%"
if defined PROCESSOR_ARCHITEW6432 set "cpu=%PROCESSOR_ARCHITEW6432%"
@PYTHONS@
if exist "%bundle%\%archive%" set "found=%bundle%\%archive%"

:next_option
if "%~1"=="" goto options_read
for %%o in (--ven --venv) do if "%~1"=="%%o" set "venv=%~f2"
for %%o in (--u --us --use --user) do if "%~1"=="%%o" set "place=%LOCALAPPDATA%"
for %%o in (-h --help --history --dry --dry-run --python --rollback) do if "%~1"=="%%o" set "for_now=1"
if "%~1"=="--base" if exist "%~f2\%archive%" set "found=%~f2\%archive%"
shift
goto next_option

:options_read
if defined venv for %%p in ("%venv%\..") do set "place=%%~fp"
if defined for_now if not exist "%place%\%name%\python.exe" set "place="
set "home=%place%\%name%"
set "repair="
if not defined place goto no_python
if not exist "%home%\.wheelhouse\home" goto no_python
rem A virus scanner may have taken a file.
"%home%\python.exe" -E -s -S -B -c "@IS_WHOLE@" "%home%" 2>nul
if not errorlevel 1 goto run
set "repair=1"
if defined found if not defined for_now goto no_python
if exist "%home%\.wheelhouse\files" echo warning: files of the bundled Python are missing. To repair it, pass the folder of the bundle that contains it to --base. 1>&2
goto run

:no_python
if not defined place set "WHEELHOUSE_PASSING_PYTHON=%name%"
if not defined found (
    echo error: the bundle's Python is missing. If this is a delta, pass the folder of the bundle that contains it to --base. 1>&2
    exit /b 1
)
if defined place set "work=%home%.unpacking-%RANDOM%"
if not defined place set "work=%TEMP%\wheelhouse-unpacking-%RANDOM%%RANDOM%"
if not defined place set "home=%work%\python"
if exist "%work%" rmdir /s /q "%work%"
mkdir "%work%"
if not exist "%work%" goto cannot_unpack

certutil -hashfile "%found%" SHA256 >"%work%\sum" 2>nul
for /f "usebackq skip=1 delims=" %%h in ("%work%\sum") do if not defined sum set "sum=%%h"
if not defined sum echo warning: certutil gave no hash, so Python is checked only once it runs 1>&2
if not defined sum goto unpack
if /i not "%sum: =%"=="%sha256%" goto damaged

:unpack
start "" /wait extrac32 /Y /E /L "%work%" "%found%"
if not exist "%work%\python\.wheelhouse\prefixes.json" goto cannot_unpack
"%work%\python\python.exe" -E -s -B -c "import hashlib, sys; sys.exit(hashlib.sha256(open(sys.argv[1], 'rb').read()).hexdigest() != sys.argv[2])" "%found%" %sha256%
if errorlevel 1 goto damaged
"%work%\python\python.exe" -E -s -B -c "@SETTLE@" "%bundle%" "%work%\python" "%home%"
if errorlevel 1 goto failed
if not defined place goto run
if defined repair goto run
rem A virus scanner may still have a file open.
for /l %%n in (1,1,10) do if not exist "%home%" move "%work%\python" "%home%" >nul 2>&1 || ping -n 2 127.0.0.1 >nul
if not exist "%home%\python.exe" goto cannot_unpack
rem Those of runs that were killed, too.
for /f "delims=" %%d in ('dir /b /ad "%home%.unpacking-*" 2^>nul') do rmdir /s /q "%place%\%%d" 2>nul
set "work="

:run
"%home%\python.exe" -E -s "%bundle%\install.py" %*
set "status=%ERRORLEVEL%"
if defined work rmdir /s /q "%work%"
exit /b %status%

:damaged
echo error: the bundle's Python is damaged; nothing was changed. Copy it again. 1>&2
goto failed
:cannot_unpack
echo error: cannot unpack Python in "%work%". Choose a folder that you own, on a disk with enough free space. 1>&2
:failed
if exist "%work%" rmdir /s /q "%work%"
exit /b 1
