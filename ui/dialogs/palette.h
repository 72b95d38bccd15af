#pragma once

class QMainWindow;

namespace scalpel {

// Finds any action of the window's menus by typing, and runs it.
void showPalette(QMainWindow& window);

}  // namespace scalpel
