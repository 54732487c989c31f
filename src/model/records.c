#include "model/records.h"

#include "base/alloc.h"
#include "base/text.h"

enum direction copy_direction(const char *name)
{
    static const char *const spellings[DIRECTION_COUNT][3] = {
        [DIRECTION_TO_DEVICE] = {"H2D", "HtoD", "HostToDevice"},
        [DIRECTION_TO_HOST] = {"D2H", "DtoH", "DeviceToHost"},
    };

    /* Kernels have names such as memcpy32_post and copy_fusion. */
    if (!starts_with(name, "Memcpy") && !starts_with(name, "MEMCPY") && !starts_with(name, "CopyDevice") &&
        !starts_with(name, "CopyHost"))
        return DIRECTION_NONE;
    for (enum direction direction = DIRECTION_TO_DEVICE; direction <= DIRECTION_TO_HOST; direction++)
        for (size_t i = 0; i < COUNT(spellings[direction]); i++)
            if (strcasestr(name, spellings[direction][i]))
                return direction;
    return DIRECTION_AMONG_DEVICES;
}
