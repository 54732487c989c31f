#include "ui/term/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "ui/term/pace.h"
#include "ui/term/rescue.h"

/* Each frame ends with a status query. Its answer shows that the frame got past sshd's buffers to the screen. */
#define STATUS_QUERY "\033[5n"
#define STATUS_ANSWER "\033[0n"
enum { KEY_ANSWER = KEY_MAX + 16, KEY_PASTE_START, FIRST_ANSWER_PATIENCE_MS = 300 };
enum { ESCAPE_DELAY_MS = 50, MOST_EMPTY_READS = 100, GLYPH_BYTES = 3, STYLE_BYTES = 18, JUMP_BYTES = 8 };

static struct {
    SCREEN *screen;
    FILE *keyboard;
    sigset_t waiting_mask;
    struct pace pace;
    struct paste paste;
    int empty_reads;
    bool is_pasting, owes_frame, mouse, gone;
} terminal;

static volatile sig_atomic_t ending_signal, must_suspend;

static void note_signal(int number)
{
    if (number == SIGTSTP)
        must_suspend = 1;
    else
        ending_signal = number;
}

static void handle_signal(int number, void (*handler)(int))
{
    sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
}

/* Signals arrive only inside ppoll, so none can slip in just before a sleep. SIGWINCH is ncurses's. */
static void take_signals(void)
{
    static const int handled[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGTSTP};
    sigset_t blocked;

    sigemptyset(&blocked);
    sigaddset(&blocked, SIGWINCH);
    for (size_t i = 0; i < COUNT(handled); i++) {
        struct sigaction inherited;

        if (sigaction(handled[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            handle_signal(handled[i], note_signal);
        sigaddset(&blocked, handled[i]);
    }
    handle_signal(SIGPIPE, SIG_IGN);
    pthread_sigmask(SIG_BLOCK, &blocked, &terminal.waiting_mask);
}

static void send_sequence(const char *sequence)
{
    fputs(sequence, stdout);
    fflush(stdout);
}

bool terminal_open(struct error *err)
{
    /* Hosts lack the entries of newer terminals, which all behave like one of these. */
    const char *const names[] = {getenv("TERM"), "xterm-256color", "xterm", "vt100"};

    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keyboard)
        return error_set(err, ERROR_IO, "there is no keyboard to read; try `xpview report --list`");
    unsetenv("LINES");
    unsetenv("COLUMNS");
    take_signals();
    rescue_keep_modes(fileno(terminal.keyboard));
    for (size_t i = 0; i < COUNT(names) && !terminal.screen; i++)
        terminal.screen = names[i] && *names[i] ? newterm(names[i], stdout, terminal.keyboard) : NULL;
    if (!terminal.screen || !tigetstr("cup")) {
        if (terminal.screen)
            endwin();
        rescue_cancel();
        return error_set(err, ERROR_IO, "this terminal cannot move its cursor; try `xpview report --list`");
    }
    rescue_keep_screen();
    /* Until it has been left and entered again, ncurses writes after each move of its cursor: 200 times a frame. */
    endwin();
    doupdate();
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    typeahead(-1);
    idlok(stdscr, true);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    define_key(STATUS_ANSWER, KEY_ANSWER);
    define_key(PASTE_START, KEY_PASTE_START);
    send_sequence(PASTE_MODE_ON);
    return true;
}

/* An answer that came after we left would be typed into the shell. */
static void leave_screen(void)
{
    int64_t deadline = terminal.pace.asked_at + (terminal.pace.answers ? ANSWER_PATIENCE_MS : FIRST_ANSWER_PATIENCE_MS);
    struct pollfd keyboard = {fileno(terminal.keyboard), POLLIN, 0};
    struct input ignored;

    for (int64_t left; terminal.pace.unanswered && !terminal.gone && (left = deadline - milliseconds_now()) > 0;) {
        if (!terminal_read(&ignored) && terminal.pace.unanswered)
            poll(&keyboard, 1, (int)left);
        terminal.gone |= (keyboard.revents & ~POLLIN) != 0;
    }
    terminal.pace.unanswered = 0;
    terminal.is_pasting = false;
    send_sequence(PASTE_MODE_OFF);
    endwin();
}

static void return_to_screen(void)
{
    refresh();
    send_sequence(PASTE_MODE_ON);
}

static void raise_by_default(int number)
{
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, number);
    handle_signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
    handle_signal(number, note_signal);
}

void terminal_close(void)
{
    claim_exit();
    leave_screen();
    rescue_cancel();
    if (ending_signal)
        raise_by_default(ending_signal);
    if (terminal.gone)
        _exit(0);
}

/* The rest of a sequence that terminfo does not know would otherwise act as commands. */
static int skip_unknown_sequence(void)
{
    static const char arrows[] = "ABCDHF";
    static const int keys[] = {KEY_UP, KEY_DOWN, KEY_RIGHT, KEY_LEFT, KEY_HOME, KEY_END};
    int next = getch();

    if (next != '[' && next != 'O') {
        if (next != ERR)
            ungetch(next);
        return KEY_ESCAPE;
    }
    do
        next = getch();
    while (next >= ' ' && next < '@');
    const char *arrow = next > 0 && next < 128 ? strchr(arrows, next) : NULL;
    return arrow ? keys[arrow - arrows] : 0;
}

static int mouse_key(struct input *input)
{
    MEVENT event;

    if (getmouse(&event) != OK)
        return 0;
    input->y = event.y;
    input->x = event.x;
    return event.bstate & BUTTON4_PRESSED   ? KEY_WHEEL_UP
           : event.bstate & BUTTON5_PRESSED ? KEY_WHEEL_DOWN
           : event.bstate & BUTTON1_PRESSED ? KEY_MOUSE
                                            : 0;
}

/* What ncurses took for a key inside a paste is dropped, and the paste becomes one key when it ends. */
static int pasted_key(struct input *input)
{
    if (!terminal.is_pasting) {
        terminal.is_pasting = true;
        terminal.paste = (struct paste){0};
    }
    if (!input->character || paste_add(&terminal.paste, (wchar_t)input->character))
        return input->key == KEY_RESIZE ? KEY_RESIZE : 0;
    terminal.is_pasting = false;
    *input = (struct input){0};
    memcpy(input->text, terminal.paste.text, sizeof input->text);
    return KEY_PASTE;
}

bool terminal_read(struct input *input)
{
    wint_t code;

    for (int kind; (kind = get_wch(&code)) != ERR;) {
        bool is_character = kind != KEY_CODE_YES;

        terminal.empty_reads = 0;
        *input = (struct input){.key = is_character && code > 127 ? KEY_CHARACTER : (int)code,
                                .character = is_character ? code : 0};
        if (input->key == KEY_ANSWER) {
            pace_answered(&terminal.pace, milliseconds_now());
            continue;
        }
        if (terminal.is_pasting || input->key == KEY_PASTE_START)
            input->key = pasted_key(input);
        else if (input->key == KEY_ESCAPE)
            input->key = skip_unknown_sequence();
        else if (input->key == KEY_MOUSE)
            input->key = mouse_key(input);
        else if (input->key == '\r' || input->key == KEY_ENTER)
            input->key = KEY_RETURN;
        else if (input->key == 127 || input->key == KEY_CONTROL('h'))
            input->key = KEY_BACKSPACE;
        if (input->key)
            return true;
    }
    return false;
}

bool terminal_wait(int fd, int milliseconds)
{
    struct pollfd watched[] = {{fileno(terminal.keyboard), POLLIN, 0}, {fd, POLLIN, 0}};

    if (terminal.owes_frame) {
        int delay = (int)pace_delay(&terminal.pace, milliseconds_now());

        milliseconds = milliseconds < 0 ? delay : MIN(milliseconds, delay);
    }
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    ppoll(watched, COUNT(watched), milliseconds < 0 ? NULL : &limit, &terminal.waiting_mask);
    /* A terminal that has hung up is for ever readable, and has nothing to read. */
    terminal.empty_reads += watched[0].revents != 0;
    terminal.gone |= (watched[0].revents & ~POLLIN) || terminal.empty_reads > MOST_EMPTY_READS;
    if (must_suspend && !terminal.gone) {
        must_suspend = 0;
        leave_screen();
        raise_by_default(SIGTSTP);
        return_to_screen();
        ungetch(KEY_RESIZE);
    }
    return !terminal.gone && !ending_signal;
}

bool terminal_is_ready(void)
{
    terminal.owes_frame = pace_delay(&terminal.pace, milliseconds_now()) > 0;
    return !terminal.owes_frame;
}

/* ncurses does not tell how much it writes. */
static int estimate_frame_bytes(void)
{
    chtype *wanted = xcalloc(2 * (size_t)COLS + 2, sizeof *wanted), *shown = wanted + COLS + 1;
    chtype style = A_NORMAL;
    int bytes = 0, wanted_at[2], shown_at[2];

    /* Reading a window moves its cursor. A cell's low byte and its style are enough to tell most changes. */
    getyx(stdscr, wanted_at[0], wanted_at[1]);
    getyx(curscr, shown_at[0], shown_at[1]);
    for (int y = 0; y < LINES; y++) {
        mvwinchnstr(stdscr, y, 0, wanted, COLS);
        mvwinchnstr(curscr, y, 0, shown, COLS);
        for (int x = 0; x < COLS; x++) {
            if (wanted[x] == shown[x])
                continue;
            bytes += (wanted[x] & A_CHARTEXT) < 128 ? 1 : GLYPH_BYTES;
            bytes += (wanted[x] & A_ATTRIBUTES) != style ? STYLE_BYTES : 0;
            bytes += !x || wanted[x - 1] == shown[x - 1] ? JUMP_BYTES : 0;
            style = wanted[x] & A_ATTRIBUTES;
        }
    }
    wmove(stdscr, wanted_at[0], wanted_at[1]);
    wmove(curscr, shown_at[0], shown_at[1]);
    free(wanted);
    return bytes;
}

static void send_query(int bytes)
{
    send_sequence(STATUS_QUERY);
    pace_sent(&terminal.pace, milliseconds_now(), bytes);
}

void terminal_flush(void)
{
    int bytes = estimate_frame_bytes();

    /* A query with no frame gives the round trip alone. */
    if (!terminal.pace.asked_at)
        send_query(0);
    refresh();
    send_query(bytes);
}

bool terminal_toggle_mouse(void)
{
    mouseinterval(0);
    terminal.mouse = mousemask(terminal.mouse ? 0 : BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL) != 0;
    return terminal.mouse;
}

static bool run_program(char *const arguments[], int input)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t files;
    sigset_t defaults;
    pid_t child;
    int status = 1;

    sigemptyset(&defaults);
    sigaddset(&defaults, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &terminal.waiting_mask);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    if (posix_spawnp(&child, arguments[0], &files, &attributes, arguments, environ) == 0) {
        /* If the user suspends the editor, the shell gets the terminal back only once we stop too. */
        while (waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status))
            raise_by_default(SIGTSTP);
    }
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return status == 0;
}

bool terminal_run(char *const arguments[])
{
    sigset_t interrupts;

    leave_screen();
    bool ok = run_program(arguments, fileno(terminal.keyboard));
    /* A Ctrl-C that was typed meanwhile was meant for the other program. */
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigtimedwait(&interrupts, NULL, &(struct timespec){0});
    return_to_screen();
    return ok;
}

static void write_base64(const char *text, FILE *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    for (size_t at = 0, length = strlen(text); at < length; at += 3) {
        uint32_t bits = 0;

        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < length ? (uint8_t)text[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            putc(at + i <= length ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
    }
}

const char *terminal_send_to_clipboard(const char *text)
{
    char *arguments[] = {"tmux", "load-buffer", "-w", "-", NULL};
    FILE *copy = getenv("TMUX") ? tmpfile() : NULL;

    /* By default tmux drops the escape sequence below. */
    if (copy) {
        bool sent = fputs(text, copy) >= 0 && fseek(copy, 0, SEEK_SET) == 0 && run_program(arguments, fileno(copy));

        fclose(copy);
        clearok(curscr, !sent);
        if (sent)
            return "tmux's buffer";
    }
    fputs("\033]52;c;", stdout);
    write_base64(text, stdout);
    fputs("\a", stdout);
    return "the terminal's clipboard";
}
