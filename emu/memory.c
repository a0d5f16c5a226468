/* Guest memory, as large host mappings of which only the written pages cost anything. */
#include "emu/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arena.h"
#include "emu/backing.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "guest integers are copied as bytes");

enum {
    WINDOW_PAGES = NMR_WINDOW_SIZE / NMR_PAGE_SIZE,
    MAX_WINDOWS = 4096,
    /* A reset that finds more than this gives it all back, so a long series of runs stays small. */
    KEPT_WINDOWS = 128,
    KEPT_PAGES = 16384,
};

/* A page's state is a set of these. A page that is neither written nor pinned is all zero. */
enum {
    PAGE_WRITTEN = 1,
    PAGE_PINNED = 2,
    PAGE_RESIDENT = 4,
    PAGE_FILLED = PAGE_WRITTEN | PAGE_PINNED,
};

typedef struct window {
    uint8_t bytes[NMR_WINDOW_SIZE];
    uint8_t pages[WINDOW_PAGES];
    bool pinned;
} window;

typedef struct pin {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
} pin;

struct nmr_memory {
    nmr_arena arena;
    uint64_t page_limit;
    uint64_t generation;
    size_t resident_pages;
    bool exhausted;
    NMR_ARRAY(uint64_t) written; /* the addresses of pages */
    NMR_ARRAY(size_t) mapped;    /* the indices of windows */
    NMR_ARRAY(pin) pins;
    window *windows[NMR_WINDOW_COUNT];
};

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* How much of a range lies on its first page. */
static size_t on_page(uint64_t address, uint64_t size) {
    return smaller(size, NMR_PAGE_SIZE - address % NMR_PAGE_SIZE);
}

static uint64_t below_limit(uint64_t address, uint64_t size) {
    return address < NMR_ADDRESS_LIMIT ? smaller(size, NMR_ADDRESS_LIMIT - address) : 0;
}

static window *window_at(const nmr_memory *memory, uint64_t address) {
    return address < NMR_ADDRESS_LIMIT ? memory->windows[address >> NMR_WINDOW_BITS] : NULL;
}

/* These two need the window to exist. */
static uint8_t *host_bytes(const nmr_memory *memory, uint64_t address) {
    return &memory->windows[address >> NMR_WINDOW_BITS]->bytes[address % NMR_WINDOW_SIZE];
}

static uint8_t *page_state(const nmr_memory *memory, uint64_t address) {
    window *home = memory->windows[address >> NMR_WINDOW_BITS];
    return &home->pages[address % NMR_WINDOW_SIZE / NMR_PAGE_SIZE];
}

static bool is_filled(const nmr_memory *memory, uint64_t address) {
    return window_at(memory, address) != NULL && (*page_state(memory, address) & PAGE_FILLED) != 0;
}

nmr_memory *nmr_memory_new(uint64_t limit) {
    nmr_memory *memory = calloc(1, sizeof(*memory));
    if (memory != NULL) {
        memory->page_limit = limit / NMR_PAGE_SIZE;
    }
    return memory;
}

void nmr_memory_free(nmr_memory *memory) {
    if (memory == NULL) {
        return;
    }
    for (size_t i = 0; i < memory->mapped.count; i++) {
        munmap(memory->windows[memory->mapped.items[i]], sizeof(window));
    }
    nmr_arena_free(&memory->arena);
    free(memory);
}

static window *map_window(nmr_memory *memory, size_t index) {
    if (memory->mapped.count >= MAX_WINDOWS) {
        return NULL;
    }
    window *fresh = mmap(NULL, sizeof(window), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (fresh == MAP_FAILED) {
        return NULL;
    }
    if (!NMR_PUSH(&memory->arena, memory->mapped, index)) {
        munmap(fresh, sizeof(window));
        return NULL;
    }
    /* With huge pages, scattered writes would cost 512 times what the limit counts. */
    madvise(fresh, sizeof(window), MADV_NOHUGEPAGE);
    return fresh;
}

uint8_t *nmr_memory_window(nmr_memory *memory, size_t index) {
    if (memory->windows[index] == NULL) {
        memory->windows[index] = map_window(memory, index);
    }
    if (memory->windows[index] == NULL) {
        memory->exhausted = true;
        return NULL;
    }
    return memory->windows[index]->bytes;
}

uint64_t nmr_memory_generation(const nmr_memory *memory) {
    return memory->generation;
}

static bool claim_page(nmr_memory *memory, uint64_t address) {
    if (nmr_memory_window(memory, address >> NMR_WINDOW_BITS) == NULL) {
        return false;
    }
    uint8_t *state = page_state(memory, address);
    if ((*state & PAGE_WRITTEN) != 0) {
        return true;
    }
    if (memory->written.count >= memory->page_limit ||
        !NMR_PUSH(&memory->arena, memory->written, address - address % NMR_PAGE_SIZE)) {
        memory->exhausted = true;
        return false;
    }
    memory->resident_pages += (*state & PAGE_RESIDENT) == 0;
    *state |= PAGE_WRITTEN | PAGE_RESIDENT;
    return true;
}

bool nmr_memory_claim(nmr_memory *memory, uint64_t address, uint64_t size) {
    uint64_t end = address + below_limit(address, size);
    for (uint64_t at = address; at < end; at += on_page(at, end - at)) {
        if (!claim_page(memory, at)) {
            return false;
        }
    }
    return true;
}

/* Copies in the part of a pin that lies in [from, to). */
static void restore_pin(nmr_memory *memory, const pin *pinned, uint64_t from, uint64_t to) {
    uint64_t end = smaller(to, pinned->address + pinned->size);
    uint64_t start = from > pinned->address ? from : pinned->address;
    for (uint64_t at = start; at < end; at += on_page(at, end - at)) {
        memcpy(host_bytes(memory, at), pinned->bytes + (at - pinned->address),
               on_page(at, end - at));
        *page_state(memory, at) |= PAGE_PINNED;
        memory->windows[at >> NMR_WINDOW_BITS]->pinned = true;
    }
}

static void restore_pins(nmr_memory *memory, uint64_t from, uint64_t to) {
    for (size_t i = 0; i < memory->pins.count; i++) {
        restore_pin(memory, &memory->pins.items[i], from, to);
    }
}

const uint8_t *nmr_memory_pin(nmr_memory *memory, uint64_t address, const uint8_t *bytes,
                              size_t size) {
    if (size == 0 || below_limit(address, size) != size) {
        return NULL;
    }
    for (size_t i = address >> NMR_WINDOW_BITS; i <= (address + size - 1) >> NMR_WINDOW_BITS; i++) {
        if (nmr_memory_window(memory, i) == NULL) {
            return NULL;
        }
    }
    pin added = {address, nmr_arena_copy(&memory->arena, bytes, size, 1), size};
    if (added.bytes == NULL || !NMR_PUSH(&memory->arena, memory->pins, added)) {
        return NULL;
    }
    restore_pin(memory, &added, 0, NMR_ADDRESS_LIMIT);
    return added.bytes;
}

static void release_windows(nmr_memory *memory) {
    size_t kept = 0;
    for (size_t i = 0; i < memory->mapped.count; i++) {
        size_t index = memory->mapped.items[i];
        if (memory->windows[index]->pinned) {
            madvise(memory->windows[index], sizeof(window), MADV_DONTNEED);
            memory->mapped.items[kept++] = index;
        } else {
            munmap(memory->windows[index], sizeof(window));
            memory->windows[index] = NULL;
        }
    }
    memory->mapped.count = kept;
    memory->resident_pages = 0;
    memory->generation++;
    restore_pins(memory, 0, NMR_ADDRESS_LIMIT);
}

void nmr_memory_reset(nmr_memory *memory) {
    for (size_t i = 0; i < memory->written.count; i++) {
        uint64_t page = memory->written.items[i];
        uint8_t *state = page_state(memory, page);
        memset(host_bytes(memory, page), 0, NMR_PAGE_SIZE);
        *state &= (uint8_t)~PAGE_WRITTEN;
        if ((*state & PAGE_PINNED) != 0) {
            restore_pins(memory, page, page + NMR_PAGE_SIZE);
        }
    }
    memory->written.count = 0;
    memory->exhausted = false;
    if (memory->resident_pages > KEPT_PAGES || memory->mapped.count > KEPT_WINDOWS) {
        release_windows(memory);
    }
}

bool nmr_memory_exhausted(const nmr_memory *memory) {
    return memory->exhausted;
}

void nmr_memory_read(const nmr_memory *memory, uint64_t address, void *bytes, size_t size) {
    uint8_t *out = bytes;
    for (size_t done = 0; done < size;) {
        uint64_t at = address + done;
        size_t piece = on_page(at, size - done);
        if (at >= address && is_filled(memory, at)) {
            memcpy(out + done, host_bytes(memory, at), piece);
        } else {
            memset(out + done, 0, piece);
        }
        done += piece;
    }
}

void nmr_memory_write(nmr_memory *memory, uint64_t address, const void *bytes, size_t size) {
    uint64_t end = address + below_limit(address, size);
    for (uint64_t at = address; at < end && claim_page(memory, at); at += on_page(at, end - at)) {
        memcpy(host_bytes(memory, at), (const uint8_t *)bytes + (at - address),
               on_page(at, end - at));
    }
}

void nmr_memory_fill(nmr_memory *memory, uint64_t address, uint8_t byte, uint64_t size) {
    uint64_t end = address + below_limit(address, size);
    for (uint64_t at = address; at < end; at += on_page(at, end - at)) {
        /* Zeroing what is zero already must not count against the limit. */
        at = byte == 0 ? nmr_memory_next_written(memory, at, end) : at;
        if (at == end || !claim_page(memory, at)) {
            return;
        }
        memset(host_bytes(memory, at), byte, on_page(at, end - at));
    }
}

uint64_t nmr_memory_load(const nmr_memory *memory, uint64_t address, uint32_t size) {
    uint64_t bits = 0;
    nmr_memory_read(memory, address, &bits, smaller(size, sizeof(bits)));
    return bits;
}

void nmr_memory_store(nmr_memory *memory, uint64_t address, uint32_t size, uint64_t bits) {
    nmr_memory_write(memory, address, &bits, smaller(size, sizeof(bits)));
}

uint64_t nmr_memory_next_written(const nmr_memory *memory, uint64_t from, uint64_t to) {
    uint64_t end = smaller(to, NMR_ADDRESS_LIMIT);
    for (uint64_t at = from; at < end;) {
        if (is_filled(memory, at)) {
            return at;
        }
        uint64_t stride = window_at(memory, at) == NULL ? NMR_WINDOW_SIZE : NMR_PAGE_SIZE;
        at = (at | (stride - 1)) + 1;
    }
    return to;
}
