#pragma once

namespace scalpel {

class MainWindow;

// Every action, in the menu bar, the tool bar and the canvas's context menu.
void buildMenus(MainWindow& window);

}  // namespace scalpel
