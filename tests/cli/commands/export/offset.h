#pragma once

constexpr int OFFSET = BASE + 1;
